// One iteration of message passing, for any rule and either layout.
#pragma once

#include "kernels/ldpc/decoder_memory.hpp"
#include "kernels/ldpc/graph_row.hpp"

namespace pybp::PYBP_ISA {

// Rows of degree 3 up to `widest_fixed` get code of their own, which keeps them in registers.
template <class CheckRule, Pass pass, Size widest_fixed>
class Schedule {
  using Form = typename CheckRule::Form;
  using T = typename Form::Element;
  static constexpr bool flooding = pass == Pass::flooding;

 public:
  static void iterate(const CheckRule& rule, const Program& program, const DecoderMemory<T>& memory,
                      uint64_t fresh) {
    if (flooding) std::memcpy(memory.previous, memory.posteriors, program.home_count * sizeof(T));
    Cursor<T> at{~Mask<T>::from_mask(fresh), memory.posteriors, memory.previous, memory.messages,
                 program.iteration.operands, program.targets,   program.sources, memory.scratch};
    // A hidden bit is one lane of a circulant, or all lanes of a column.
    const Size bit_width = program.layout == Layout::frames ? lanes<T> : 1;
    for (const GraphTask task : program.iteration.tasks) {
      const Size count = task.count;
      if (task.kind == TaskKind::update) {
        update<widest_fixed>(rule, at, task);
        at.skip_edges(count * task.degree);
      } else if (task.kind == TaskKind::merge) {
        merge(at, count);
        at.skip(3 * count);
      } else {
        rearrange(at.posteriors, at.operands, task, bit_width);
        if (flooding) rearrange(at.previous, at.sources, task, bit_width);
        at.skip(2 * count);
      }
    }
  }

 private:
  template <Size degree>
  static PYBP_INLINE void update(const CheckRule& rule, const Cursor<T>& at, GraphTask task) {
    if constexpr (degree < 3)
      update_rows<any_degree>(rule, at, task);
    else if (task.degree == degree)
      update_rows<degree>(rule, at, task);
    else
      update<degree - 1>(rule, at, task);
  }

  template <Size fixed_degree>
  static PYBP_NOINLINE PYBP_FLATTEN void update_rows(const CheckRule& shared_rule,
                                                     const Cursor<T>& start, GraphTask task) {
    // Local copies: the compiler must assume that a vector store changes anything else.
    const CheckRule rule = shared_rule;
    GraphRow<Form, pass, fixed_degree> row(start, task.degree);
    for (int left = task.count; left > 0; --left) {
      rule(row);
      row.at.skip_edges(row.degree());
    }
  }

  static PYBP_INLINE void merge(Cursor<T> at, Size count) {
    const auto operand = [&](Size i) { return load(at.posteriors + at.operands[i]); };
    for (; count > 0; --count, at.skip(3))
      store(at.posteriors + at.targets[0], Form::merged(operand(0), operand(2), operand(1)));
  }

  static PYBP_INLINE void rearrange(T* values, const int32_t* operands, GraphTask task,
                                    Size bit_width) {
    for (int i = 0; i < task.count; ++i, operands += 2) {
      T* const place = values + operands[0];
      T* const other = values + operands[1];
      if (task.kind == TaskKind::move) {
        store(place, load(other));
      } else if (task.kind == TaskKind::hide) {
        store(other, load(place));
        store_first(place, Vec<T>(Form::certain), bit_width);
      } else {
        store_first(place, load(other), bit_width);
      }
    }
  }
};

}  // namespace pybp::PYBP_ISA
