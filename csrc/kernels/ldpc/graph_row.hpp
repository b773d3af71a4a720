// A rule's row that reads and writes a decoder's posteriors and stored messages.
#pragma once

#include "core/decoder.hpp"
#include "kernels/ldpc/beliefs.hpp"
#include "kernels/ldpc/per_edge.hpp"

namespace pybp::PYBP_ISA {

// Both schedules put each new message into the posteriors at once. Layered checks read those same
// posteriors; flooding checks read a copy made when the iteration began.
enum class Pass {
  flooding,
  layered,
  first,    // layered, where no lane has messages yet
  settled,  // layered, where every lane has
};

// Where an iteration has got to.
template <class T>
struct Cursor {
  Mask<T> has_messages;  // false in lanes that have just been filled
  T* posteriors;
  T* previous;  // flooding's copy
  T* messages;
  const int32_t* operands;
  const int32_t* targets;
  const int32_t* sources;
  Vec<T>* scratch;
  const char* upcoming;
  Size upcoming_step;

  PYBP_INLINE void skip_rows(Size rows, Size degree) {
    const Size edges = rows * degree;
    upcoming += rows * upcoming_step;
    operands += edges;
    targets += edges;
    sources += edges;
    messages += edges * lanes<T>;
  }
};

template <class Form, Layout layout, Pass pass, Size fixed_degree, class T = typename Form::Element>
class GraphRow : public RowBase<T, fixed_degree> {
 public:
  Cursor<T> at;

  PYBP_INLINE GraphRow(const Cursor<T>& cursor, Size row_degree)
      : RowBase<T, fixed_degree>{row_degree, cursor.scratch}, at(cursor) {
    PYBP_UNROLL
    for (Size i = 0; i < fixed_degree; ++i) next_places_[i] = places()[i];
  }

  PYBP_INLINE Belief<T> receive(Size i) {
    if constexpr (fixed) {
      places_[i] = next_places_[i];
      Belief<T> edge = read(i, places_[i]);
      next_places_[i] = places()[i + fixed_degree];
      prefetch(next_places_[i]);
      return edge;
    } else {
      return recall(i);
    }
  }

  PYBP_INLINE Belief<T> recall(Size i) const { return read(i, places()[i]); }

  static PYBP_INLINE Vec<T> incoming(Belief<T> edge) {
    return pass == Pass::first ? edge.posterior : Form::without(edge.posterior, edge.message);
  }

  PYBP_INLINE void send(Size i, Belief<T> old, Vec<T> message) {
    if (!fixed) prefetch((places() + this->degree())[i]);
    // A longer row has too few general registers to keep its places.
    const Size from = in_place && fixed && fixed_degree <= 6 ? places_[i] : at.operands[i];
    Belief<T> belief = flooding ? Form::replace(load(at.posteriors + from), old.message, message)
                                : Form::update(old.posterior, old.message, message);
    store(at.posteriors + (in_place ? from : at.targets[i]), belief.posterior);
    store(at.messages + i * lanes<T>, belief.message);
  }

 private:
  static constexpr bool flooding = pass == Pass::flooding, fixed = fixed_degree != any_degree;
  static constexpr bool in_place = layout == Layout::frames;

  PYBP_INLINE const T* source() const { return flooding ? at.previous : at.posteriors; }
  PYBP_INLINE const int32_t* places() const {
    return flooding && !in_place ? at.sources : at.operands;
  }

  // Along a circulant, the row before has already touched the vector's first line.
  PYBP_INLINE void prefetch(Size posterior) const {
    __builtin_prefetch(source() + posterior + lanes<T> - 1);
  }

  PYBP_INLINE Belief<T> read(Size i, Size posterior) const {
    const T* const stored = at.messages + i * lanes<T>;
    const Vec<T> message = pass == Pass::first ? Form::neutral
                           : pass == Pass::settled
                               ? load(stored)
                               : load_where(at.has_messages, stored, Form::neutral);
    return {load(source() + posterior), message};
  }

  Size places_[fixed ? fixed_degree : 1];
  // Fetched a row ahead, so that no load waits for its address.
  Size next_places_[fixed ? fixed_degree : 1];
};

}  // namespace pybp::PYBP_ISA
