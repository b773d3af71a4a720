// One iteration of message passing, for any rule and either layout.
#pragma once

#include "kernels/ldpc/decoder_memory.hpp"
#include "kernels/ldpc/graph_row.hpp"

namespace pybp::PYBP_ISA {

// Rows of degree 3 up to `widest_fixed` get code of their own, which keeps them in registers.
template <class CheckRule, Layout layout, Pass pass, Size widest_fixed>
class Schedule {
  using Form = typename CheckRule::Form;
  using T = typename Form::Element;
  static constexpr bool flooding = pass == Pass::flooding;

 public:
  static void iterate(const CheckRule& rule, const Program& program, const DecoderMemory<T>& memory,
                      uint64_t fresh) {
    if (flooding) std::memcpy(memory.previous, memory.posteriors, program.home_count * sizeof(T));
    Cursor<T> at{~Mask<T>::from_mask(fresh),
                 memory.posteriors,
                 memory.previous,
                 memory.messages,
                 program.iteration.operands,
                 program.targets,
                 program.sources,
                 memory.scratch,
                 memory.upcoming.count > 0 ? memory.upcoming.start
                                           : reinterpret_cast<const char*>(memory.scratch),
                 memory.upcoming.count / larger<Size>(program.row_vectors, 1)};
    // A hidden bit is one lane of a circulant, or all lanes of a column.
    constexpr Size bit_width = layout == Layout::frames ? lanes<T> : 1;
    const Transfer* transfer = program.transfers.begin();
    for (const GraphTask task : program.iteration.tasks) {
      if (task.kind == TaskKind::update) {
        update<widest_fixed>(rule, at, task);
        at.skip_rows(task.count, task.degree);
        continue;
      }
      T *const posteriors = memory.posteriors, *const messages = memory.messages;
      for (const Transfer* end = transfer + task.count; transfer < end; ++transfer) {
        const auto [to, from, second_to, second_from, edge] = *transfer;
        if (task.kind == TaskKind::merge) {
          T* const stored = messages + edge * lanes<T>;
          const Belief<T> belief =
              Form::merged(load(posteriors + from), load(posteriors + second_from),
                           {load(posteriors + second_to), load(stored)});
          store(posteriors + to, belief.posterior);
          if (Form::saturates) store(stored, belief.message);
          continue;
        }
        rearrange(task.kind, posteriors + to, posteriors + from, bit_width);
        if (flooding)
          rearrange(task.kind, at.previous + second_to, at.previous + second_from, bit_width);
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
    GraphRow<Form, layout, pass, fixed_degree> row(start, task.degree);
    for (int left = task.count; left > 0; --left) {
      rule(row);
      for (Size byte = 0; byte < prefetched_per_row; byte += 64)
        __builtin_prefetch(row.at.upcoming + byte, 0, 2);
      row.at.skip_rows(1, row.degree());
    }
  }

  static PYBP_INLINE void rearrange(TaskKind kind, T* to, T* from, Size bit_width) {
    if (kind == TaskKind::move) {
      store(to, load(from));
    } else if (kind == TaskKind::hide) {
      store(from, load(to));
      store_first(to, Vec<T>(Form::certain), bit_width);
    } else {
      store_first(to, load(from), bit_width);
    }
  }
};

}  // namespace pybp::PYBP_ISA
