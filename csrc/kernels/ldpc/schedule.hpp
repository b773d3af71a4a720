// One iteration of message passing, for any rule and either layout.
//
// Both schedules put each new message into the posteriors at once. Layered checks read those same
// posteriors; flooding checks read a copy made when the iteration began.
#pragma once

#include "kernels/ldpc/beliefs.hpp"
#include "kernels/ldpc/decoder_memory.hpp"
#include "kernels/ldpc/per_edge.hpp"

namespace pybp::PYBP_ISA {

// Where an iteration has got to.
template <class T>
struct Cursor {
  Mask<T> has_messages;  // false in lanes that have just been filled
  T* posteriors;
  T* source;  // what checks read
  T* messages;
  const int32_t* operands;
  Vec<T>* scratch;
};

template <class Form, bool flooding, int fixed_degree, class T = typename Form::Element>
struct GraphRow : RowBase<T, fixed_degree> {
  // Where a row does not fit the registers, reading again is quicker than scratch memory.
  static constexpr bool keeps = fixed_degree != any_degree && Form::neutral == 0;
  Cursor<T> at;
  Belief<T> kept[keeps ? fixed_degree : 1];

  PYBP_INLINE GraphRow(const Cursor<T>& cursor, int row_degree)
      : RowBase<T, fixed_degree>{row_degree, cursor.scratch}, at(cursor) {}

  PYBP_INLINE auto receive(int i) {
    if constexpr (keeps) kept[i] = read(i);
    return received(i);
  }

  PYBP_INLINE auto received(int i) const {
    const Belief<T> old = recall(i);
    return Form::without(old.posterior, old.message);
  }

  template <class Message>
  PYBP_INLINE void send(int i, Message message) {
    __builtin_prefetch(at.posteriors + at.operands[i + operands_ahead]);
    T* const posterior = at.posteriors + at.operands[i];
    const Belief<T> old = recall(i);
    Belief<T> belief;
    if constexpr (flooding)
      belief = Form::replace(load(posterior), old.message, message);
    else
      belief = Form::update(old.posterior, old.message, message);
    store(posterior, belief.posterior);
    store(at.messages + i * lanes<T>, belief.message);
  }

 private:
  PYBP_INLINE Belief<T> read(int i) const {
    return {load((flooding ? at.source : at.posteriors) + at.operands[i]),
            load_where(at.has_messages, at.messages + i * lanes<T>, Form::neutral)};
  }

  PYBP_INLINE Belief<T> recall(int i) const { return keeps ? kept[i] : read(i); }
};

// Rows of degree 3 up to `widest_fixed` get code of their own, which keeps them in registers.
template <class CheckRule, bool flooding, int widest_fixed>
class Schedule {
  using Form = typename CheckRule::Form;
  using T = typename Form::Element;

 public:
  static void iterate(const CheckRule& rule, const Program& program, const DecoderMemory<T>& memory,
                      uint64_t fresh) {
    if (flooding)
      std::memcpy(memory.previous, memory.posteriors, memory.posterior_count * sizeof(T));
    Cursor<T> at{~Mask<T>::from_mask(fresh),
                 memory.posteriors,
                 flooding ? memory.previous : memory.posteriors,
                 memory.messages,
                 program.iteration.operands,
                 memory.scratch};
    // A hidden bit is one lane of a circulant, or all lanes of a column.
    const Size bit_width = program.layout == Layout::frames ? lanes<T> : 1;
    for (const GraphTask& task : program.iteration.tasks) {
      if (task.kind == TaskKind::update) {
        update<widest_fixed>(rule, at, task);
        at.operands += Size{task.count} * task.degree;
        at.messages += Size{task.count} * task.degree * lanes<T>;
      } else if (task.kind == TaskKind::merge) {
        merge(at.posteriors, at.operands, task.count);
        at.operands += 3 * task.count;
      } else {
        rearrange(at.posteriors, at.operands, task, bit_width);
        if (flooding) rearrange(at.source, at.operands, task, bit_width);
        at.operands += 2 * task.count;
      }
    }
  }

 private:
  template <int degree>
  static PYBP_INLINE void update(const CheckRule& rule, const Cursor<T>& at,
                                 const GraphTask& task) {
    if constexpr (degree < 3)
      update_rows<any_degree>(rule, at, task);
    else if (task.degree == degree)
      update_rows<degree>(rule, at, task);
    else
      update<degree - 1>(rule, at, task);
  }

  template <int fixed_degree>
  static PYBP_NOINLINE PYBP_FLATTEN void update_rows(const CheckRule& shared_rule,
                                                     const Cursor<T>& start,
                                                     const GraphTask& task) {
    // Local copies: the compiler must assume that a vector store changes anything else.
    const CheckRule rule = shared_rule;
    GraphRow<Form, flooding, fixed_degree> row(start, task.degree);
    for (int left = task.count; left > 0; --left) {
      rule(row);
      row.at.operands += row.degree();
      row.at.messages += row.degree() * lanes<T>;
    }
  }

  static PYBP_INLINE void merge(T* values, const int32_t* operands, int count) {
    for (; count > 0; --count, operands += 3) {
      T* const to = values + operands[0];
      store(to, Form::replace(load(to), load(values + operands[2]), load(values + operands[1]))
                    .posterior);
    }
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
