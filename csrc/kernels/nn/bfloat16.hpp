// Mixed precision. The operands of a product are rounded to bfloat16; sums and updates stay float.
//
// The processor multiplies pairs of numbers that are neighbours along the product's depth. A pair
// takes the place of one float, so a rounded operand is a matrix of floats with half the depth.
#pragma once

#include "kernels/nn/matrix.hpp"

namespace pybp::PYBP_ISA {

// A matrix with a row for each sample, rounded twice over.
template <class T>
struct RoundedRows {
  Matrix<T> column_pairs;  // (rows, columns / 2), to multiply by weights
  Matrix<T> row_pairs;     // (rows / 2, columns), for the weights' gradient
};

// `rows` must begin at an even row. A missing partner is zero.
template <class T>
PYBP_NOINLINE void round_rows(Matrix<T> from, Range rows, Size columns, RoundedRows<T> to) {
  if constexpr (has_bfloat16<T>) {
    const Vec<T> zero(0);
    for (Size row = rows.begin; row < rows.end; row += 2) {
      const bool has_below = row + 1 < rows.end;
      for (Size left = 0; left < columns; left += 2 * lanes<T>) {
        const Size right = left + lanes<T>;
        const bool has_right = right < columns;
        const Vec<T> a = load(from.row(row) + left);
        const Vec<T> b = has_right ? load(from.row(row) + right) : zero;
        const Vec<T> c = has_below ? load(from.row(row + 1) + left) : zero;
        const Vec<T> d = has_below && has_right ? load(from.row(row + 1) + right) : zero;
        store(to.column_pairs.row(row) + left / 2, bfloat16_concatenated(a, b));
        if (has_below) store(to.column_pairs.row(row + 1) + left / 2, bfloat16_concatenated(c, d));
        store(to.row_pairs.row(row / 2) + left, bfloat16_paired(a, c));
        if (has_right) store(to.row_pairs.row(row / 2) + right, bfloat16_paired(b, d));
      }
    }
  }
}

// Rounds some rows of a packed panel into half as many rows of pairs.
template <class T>
PYBP_NOINLINE void round_panel_rows(const T* from, Size rows, Size width, T* to) {
  if constexpr (has_bfloat16<T>) {
    for (Size row = 0; row < rows; row += 2, from += 2 * width, to += width) {
      for (Size i = 0; i < width; i += lanes<T>) {
        const Vec<T> below = row + 1 < rows ? load(from + width + i) : Vec<T>(0);
        store(to + i, bfloat16_paired(load(from + i), below));
      }
    }
  }
}

}  // namespace pybp::PYBP_ISA
