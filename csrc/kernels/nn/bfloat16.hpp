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
PYBP_NOINLINE void round_rows(Rows<T> from, Range rows, Size columns, RoundedRows<T> to) {
  if constexpr (has_bfloat16<T>) {
    for (Size row = rows.begin; row < rows.end; row += 2) {
      const bool has_lower = row + 1 < rows.end;
      const T *const upper = from.row(row), *const lower = from.row(row + has_lower);
      T *const upper_pairs = to.column_pairs.row(row), *const row_pairs = to.row_pairs.row(row / 2);
      T* const lower_pairs = to.column_pairs.row(row + 1);
      // Two vectors of each row, of which `count` columns are real.
      const auto round = [&](Size left, Size count) PYBP_LAMBDA_INLINE {
        const auto read = [&](const T* values, Size column) PYBP_LAMBDA_INLINE {
          return load_within(values + left, column, count);
        };
        const Vec<T> a = read(upper, 0), b = read(upper, lanes<T>);
        const Vec<T> c = has_lower ? read(lower, 0) : T(0),
                     d = has_lower ? read(lower, lanes<T>) : T(0);
        store(upper_pairs + left / 2, bfloat16_concatenated(a, b));
        if (has_lower) store(lower_pairs + left / 2, bfloat16_concatenated(c, d));
        store(row_pairs + left, bfloat16_paired(a, c));
        if (count > lanes<T>) store(row_pairs + left + lanes<T>, bfloat16_paired(b, d));
      };
      Size left = 0;
      for (; left + 2 * lanes<T> <= columns; left += 2 * lanes<T>) round(left, 2 * lanes<T>);
      if (left < columns) round(left, columns - left);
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
