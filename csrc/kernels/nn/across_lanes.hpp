// Work across the lanes of vectors: reducing many at once, and transposing.
#pragma once

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

struct Add {
  template <class V>
  PYBP_INLINE V operator()(V a, V b) const {
    return a + b;
  }
};

struct Max {
  template <class V>
  PYBP_INLINE V operator()(V a, V b) const {
    return max(a, b);
  }
};

// Every lane becomes the combination of all.
template <class T, class Combine, Size distance = lanes<T> / 2>
PYBP_INLINE Vec<T> reduce(Vec<T> x, Combine combine) {
  x = combine(x, swap_lanes<distance>(x));
  if constexpr (distance == 1)
    return x;
  else
    return reduce<T, Combine, distance / 2>(x, combine);
}

// Lane i of the result is the combination of the lanes of vector_at(i), for about three
// instructions a vector. It rounds exactly as `reduce` does.
template <class T, Size count = lanes<T>, class VectorAt, class Combine>
PYBP_INLINE Vec<T> reduce_each(VectorAt vector_at, Combine combine) {
  if constexpr (count == 1) {
    return vector_at(0);
  } else {
    // A whole level at a time, so that neighbouring instructions are independent.
    Vec<T> halved[count / 2];
    PYBP_UNROLL
    for (Size i = 0; i < count / 2; ++i) {
      const Vec<T> a = vector_at(i), b = vector_at(i + count / 2);
      halved[i] = opaque(combine(interleave_low(a, b), interleave_high(a, b)));
    }
    return reduce_each<T, count / 2>([&](Size i) PYBP_LAMBDA_INLINE { return halved[i]; }, combine);
  }
}

// One vector for each of up to `lanes` rows, to be reduced to one number a row.
template <class T>
struct RowVectors {
  Vec<T> of_row[lanes<T>];

  template <class Combine>
  PYBP_INLINE Vec<T> reduced(Size rows, Combine combine) {
    if (rows == 1) return reduce(of_row[0], combine);
    for (Size row = rows; row < lanes<T>; ++row) of_row[row] = of_row[0];
    return reduce_each<T>([&](Size row) PYBP_LAMBDA_INLINE { return of_row[row]; }, combine);
  }
};

template <class T>
PYBP_INLINE void transpose_square(Vec<T> (&rows)[lanes<T>]) {
  constexpr Size half = lanes<T> / 2;
  PYBP_UNROLL
  for (Size round = 1; round < lanes<T>; round *= 2) {
    Vec<T> mixed[lanes<T>];
    PYBP_UNROLL
    for (Size i = 0; i < half; ++i) {
      mixed[2 * i] = interleave_low(rows[i], rows[i + half]);
      mixed[2 * i + 1] = interleave_high(rows[i], rows[i + half]);
    }
    PYBP_UNROLL
    for (Size i = 0; i < lanes<T>; ++i) rows[i] = mixed[i];
  }
}

}  // namespace pybp::PYBP_ISA
