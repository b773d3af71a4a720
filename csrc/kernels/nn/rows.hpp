// Small operations on one row of a matrix.
#pragma once

#include "kernels/nn/matrix.hpp"

namespace pybp::PYBP_ISA {

template <class T>
struct WholeVector {
  PYBP_INLINE Vec<T> load(const T* from) const { return PYBP_ISA::load(from); }
  PYBP_INLINE void store(T* to, Vec<T> value) const { PYBP_ISA::store(to, value); }
};

template <class T>
struct FirstLanes {
  Size count;

  PYBP_INLINE Vec<T> load(const T* from) const { return load_first(from, count); }
  PYBP_INLINE void store(T* to, Vec<T> value) const { store_first(to, value, count); }
};

// Calls function(column, part) for each vector of a row that has no padding of its own.
// The part's load and store touch nothing past the columns.
template <class T, class Function>
PYBP_INLINE void for_each_part(Size columns, Function function) {
  Size column = 0;
  for (; column + lanes<T> <= columns; column += lanes<T>) function(column, WholeVector<T>());
  if (column < columns) function(column, FirstLanes<T>{columns - column});
}

// Copies the columns alone, and makes the padding of `to` zero.
template <class T>
PYBP_INLINE void copy_columns(const T* from, Size columns, T* to) {
  for_each_part<T>(columns, [&](Size column, auto part) PYBP_LAMBDA_INLINE {
    store(to + column, part.load(from + column));
  });
}

// The next three include the padding.

template <class T>
PYBP_INLINE void copy_row(const T* from, Size columns, T* to) {
  for (Size i = 0; i < columns; i += lanes<T>) store(to + i, load(from + i));
}

template <class T>
PYBP_INLINE void add_row(const T* from, Size columns, T* to) {
  for (Size i = 0; i < columns; i += lanes<T>) store(to + i, load(to + i) + load(from + i));
}

template <class T>
PYBP_INLINE void fill_row(T value, Size columns, T* to) {
  for (Size i = 0; i < columns; i += lanes<T>) store(to + i, Vec<T>(value));
}

// Zeros, unless a value is infinite or NaN.
template <class T>
PYBP_INLINE Vec<T> times_zero(const T* values, Size count) {
  Vec<T> zeros(0);
  for (Size i = 0; i < count; i += lanes<T>) zeros += load(values + i) * T(0);
  return zeros;
}

template <class T>
bool all_finite(const T* values, Size count) {
  return all(times_zero(values, count) == T(0));
}

}  // namespace pybp::PYBP_ISA
