// Moves rows into the lanes of a run of vectors, and back. Row r starts at rows + r * stride, and
// its column c is lane r of vector c. Columns move in groups of part_lanes, so both sides need room
// for a last whole group.
#pragma once

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

template <class T>
constexpr uint64_t all_lanes = ~uint64_t{0} >> (64 - lanes<T>);

// Steps to the next row. Left to itself, the compiler keeps a pointer for every row, in memory.
template <class T>
PYBP_INLINE void advance(T*& row, Size stride) {
  row += stride;
  asm("" : "+r"(row));
}

// Transposes the square that the vectors form in each part.
template <class T>
PYBP_INLINE void transpose_parts(Vec<T> (&square)[part_lanes<T>]) {
  constexpr Size side = part_lanes<T>;
  PYBP_UNROLL
  for (Size round = 1; round < side; round *= 2) {
    Vec<T> mixed[side];
    PYBP_UNROLL
    for (Size i = 0; i < side / 2; ++i)
      interleave_parts(square[i], square[i + side / 2], mixed[2 * i], mixed[2 * i + 1]);
    PYBP_UNROLL
    for (Size i = 0; i < side; ++i) square[i] = mixed[i];
  }
}

// The first part_lanes columns of the rows, a vector each.
template <class T>
PYBP_INLINE void load_transposed(const T* rows, Size stride, Vec<T> (&columns)[part_lanes<T>]) {
  PYBP_UNROLL
  for (Size i = 0; i < part_lanes<T>; ++i, advance(rows, stride)) {
    columns[i] = load_parts(rows, part_lanes<T> * stride);
  }
  transpose_parts<T>(columns);
}

// With so few lanes chosen, copying their elements one by one is quicker.
template <class T>
PYBP_INLINE bool few(uint64_t chosen) {
  return __builtin_popcountll(chosen) <= (sizeof(T) == 1 ? 2 : 1);
}

// Fills the lanes that are set in `chosen`, and leaves the others.
template <class T>
void rows_to_lanes(const T* rows, Size stride, Size columns, uint64_t chosen, T* vectors) {
  if (few<T>(chosen)) {
    for (; chosen != 0; chosen &= chosen - 1) {
      const Size lane = __builtin_ctzll(chosen);
      for (Size c = 0; c < columns; ++c) vectors[c * lanes<T> + lane] = rows[lane * stride + c];
    }
    return;
  }
  const Mask<T> mask = Mask<T>::from_mask(chosen);
  for (Size c = 0; c < columns; c += part_lanes<T>) {
    Vec<T> square[part_lanes<T>];
    load_transposed(rows + c, stride, square);
    PYBP_UNROLL
    for (Size i = 0; i < part_lanes<T>; ++i) {
      T* const vector = vectors + (c + i) * lanes<T>;
      store(vector, select(mask, square[i], load(vector)));
    }
  }
}

// Fills the rows that are set in `chosen`, and perhaps the others.
template <class T>
void lanes_to_rows(const T* vectors, Size columns, uint64_t chosen, T* rows, Size stride) {
  if (few<T>(chosen)) {
    for (; chosen != 0; chosen &= chosen - 1) {
      const Size lane = __builtin_ctzll(chosen);
      for (Size c = 0; c < columns; ++c) rows[lane * stride + c] = vectors[c * lanes<T> + lane];
    }
    return;
  }
  for (Size c = 0; c < columns; c += part_lanes<T>) {
    Vec<T> square[part_lanes<T>];
    PYBP_UNROLL
    for (Size i = 0; i < part_lanes<T>; ++i) square[i] = load(vectors + (c + i) * lanes<T>);
    transpose_parts<T>(square);
    T* row = rows + c;
    PYBP_UNROLL
    for (Size i = 0; i < part_lanes<T>; ++i, advance(row, stride)) {
      store_parts(row, part_lanes<T> * stride, square[i]);
    }
  }
}

}  // namespace pybp::PYBP_ISA
