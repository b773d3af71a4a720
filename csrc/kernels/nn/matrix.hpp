// Views of the matrices that the network kernels work on.
#pragma once

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

struct Range {
  Size begin, end;

  Size size() const { return end - begin; }
};

// Rows are padded to whole vectors, so that no kernel needs a scalar tail.
template <class T>
constexpr Size padded(Size columns) {
  return (columns + lanes<T> - 1) & -lanes<T>;
}

// Row-major.
template <class T>
struct Matrix {
  T* data = nullptr;
  Size stride = 0;

  T* row(Size index) const { return data + index * stride; }
  Matrix from(Size first_row, Size first_column = 0) const {
    return {row(first_row) + first_column, stride};
  }
};

// Rows to read: those of a matrix, or some of the caller's, which have no padding.
template <class T>
struct Rows {
  const T* data = nullptr;
  Size stride = 0;
  const int64_t* list = nullptr;  // null for 0, 1, 2, ...

  const T* row(Size index) const { return data + (list ? list[index] : index) * stride; }
  Rows from(Size first_row, Size first_column = 0) const {
    if (list) return {data + first_column, stride, list + first_row};
    return {row(first_row) + first_column, stride};
  }
};

template <class T>
Rows<T> rows_of(Matrix<T> matrix) {
  return {matrix.data, matrix.stride};
}

// The vector at `column` of a row without padding. Lanes past its end are zero.
template <class T>
PYBP_INLINE Vec<T> load_within(const T* row, Size column, Size columns) {
  if (column + lanes<T> <= columns) return load(row + column);
  return column < columns ? load_first(row + column, columns - column) : Vec<T>(0);
}

// A product keeps this many vectors of each result row in registers.
constexpr Size panel_vectors = vector_registers / 8;
template <class T>
constexpr Size panel_width = panel_vectors * lanes<T>;

// A matrix seen as panels of columns. Packed, each panel is contiguous, and the last is narrower.
template <class T>
struct Panels {
  T* data = nullptr;
  Size rows = 0, columns = 0;
  Size stride = 0;  // of a plain row-major matrix; zero if packed

  // These take the first column of a panel.
  Size width(Size column) const { return smaller(panel_width<T>, padded<T>(columns) - column); }
  Matrix<T> panel(Size column) const {
    if (stride != 0) return {data + column, stride};
    return {data + column * rows, width(column)};
  }

  // From any row and column on, as far as the end of that column's panel.
  Matrix<T> from(Size row, Size column) const {
    const Size within = column % panel_width<T>;
    return panel(column - within).from(row, within);
  }

  // Some whole panels.
  Panels only(Range range) const { return {panel(range.begin).data, rows, range.size(), stride}; }
};

template <Size n>
struct Constant {
  static constexpr Size value = n;
};

// Calls function(Constant<vectors>), for the vectors in a panel of this width.
template <class T, Size vectors = panel_vectors, class Function>
PYBP_INLINE void with_vector_count(Size width, Function function) {
  if constexpr (vectors > 1) {
    if (width < vectors * lanes<T>) return with_vector_count<T, vectors - 1>(width, function);
  }
  function(Constant<vectors>());
}

// Calls function(column, keep) for each vector of a row. keep(x, fill) is x, with `fill` in the
// lanes that are padding.
template <class T, class Function>
PYBP_INLINE void for_each_vector(Size columns, Function function) {
  const Size last = padded<T>(columns) - lanes<T>;
  for (Size column = 0; column < last; column += lanes<T>) {
    function(column, [](Vec<T> x, T) PYBP_LAMBDA_INLINE { return x; });
  }
  const Mask<T> real = lane_numbers<T>() < T(columns - last);
  function(last,
           [&](Vec<T> x, T fill) PYBP_LAMBDA_INLINE { return select(real, x, Vec<T>(fill)); });
}

}  // namespace pybp::PYBP_ISA
