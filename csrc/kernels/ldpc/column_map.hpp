// Applies a ColumnMap to one frame.
#pragma once

#include "core/decoder.hpp"
#include "kernels/ldpc/beliefs.hpp"
#include "kernels/ldpc/lanes.hpp"

namespace pybp::PYBP_ISA {

// The last tile each way steps back to fit, and so does a few elements twice.
template <class T>
void transpose_run(const Run run, const T* from, T* to) {
  for (Size next_row = 0; next_row < run.rows; next_row += part_lanes<T>) {
    const Size row = smaller(next_row, run.rows - part_lanes<T>);
    for (Size next = 0; next < run.count; next += lanes<T>) {
      const Size i = smaller(next, run.count - lanes<T>);
      Vec<T> tile[part_lanes<T>];
      load_transposed(from + row + i * run.stride, run.stride, tile);
      PYBP_UNROLL
      for (Size r = 0; r < part_lanes<T>; ++r) store(to + (row + r) * run.count + i, tile[r]);
    }
  }
}

template <class T>
void copy_runs(List<Run> runs, const T* __restrict in, T* __restrict out) {
  for (const Run run : runs) {
    const T* from = in + run.from;
    T* to = out + run.to;
    if (run.rows >= part_lanes<T> && run.count >= lanes<T>) {
      transpose_run(run, from, to);
      continue;
    }
    for (Size row = 0; row < run.rows; ++row, ++from, to += run.count) {
      if (run.stride == 1 && run.count > 16) {
        std::memcpy(to, from, run.count * sizeof(T));
      } else {
#pragma GCC unroll 8
        for (Size i = 0; i < run.count; ++i) to[i] = from[i * run.stride];
      }
    }
  }
}

// Punctured columns get 0, shortened ones are certain, and a repeated column gets the sum.
template <class T>
const T* to_columns(const ColumnMap& map, const T* sent, T* columns) {
  if (map.sends_columns_in_order) return sent;
  using Wide = decltype(T() + T());
  const auto limited = [](Wide llr) {
    constexpr Wide certain = Llrs<T>::certain;
    return llr > certain ? certain : llr < -certain ? -certain : llr;
  };
  if (!map.sends_every_column) std::memset(columns, 0, map.columns * sizeof(T));
  copy_runs(map.first_copies, sent, columns);
  for (const Run run : map.repeats) {
    for (Size i = 0; i < run.count; ++i) {
      T& sum = columns[run.to + i];
      sum = T(limited(limited(sum) + limited(sent[run.from + i * run.stride])));
    }
  }
  for (const int32_t column : map.shortened) columns[column] = Llrs<T>::certain;
  return columns;
}

}  // namespace pybp::PYBP_ISA
