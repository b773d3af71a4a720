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

template <class T>
constexpr T pair_of_ones = 0x1.007Fp0F;  // The bits 3F80 3F80.

// `rows` must begin at an even row. A missing partner is zero. Their column pairs go to the rows
// from `scratch_row` on, and are returned.
template <class T>
PYBP_NOINLINE Rows<T> round_rows(Rows<T> from, Range rows, Size columns, RoundedRows<T> to,
                                 Size scratch_row) {
  const Matrix<T> column_pairs = to.column_pairs.from(scratch_row);
  if constexpr (has_bfloat16<T>) {
    for (Size row = rows.begin; row < rows.end; row += 2) {
      const bool has_lower = row + 1 < rows.end;
      const T *const upper = from.row(row), *const lower = from.row(row + has_lower);
      T *const upper_pairs = column_pairs.row(row - rows.begin), *const row_pairs =
                                                                     to.row_pairs.row(row / 2);
      T* const lower_pairs = upper_pairs + column_pairs.stride;
      // Two vectors of each row, of which `count` columns are real.
      const auto round = [&](Size left, Size count) PYBP_LAMBDA_INLINE {
        const auto pairs_of = [&](const T* values) PYBP_LAMBDA_INLINE {
          return bfloat16_concatenated(load_within(values + left, 0, count),
                                       load_within(values + left, lanes<T>, count));
        };
        const Vec<T> a = pairs_of(upper), b = has_lower ? pairs_of(lower) : T(0);
        store(upper_pairs + left / 2, a);
        if (has_lower) store(lower_pairs + left / 2, b);
        store(row_pairs + left, bfloat16_interleaved(a, b, 0));
        if (count > lanes<T>) store(row_pairs + left + lanes<T>, bfloat16_interleaved(a, b, 1));
      };
      Size left = 0;
      for (; left + 2 * lanes<T> <= columns; left += 2 * lanes<T>) round(left, 2 * lanes<T>);
      if (left < columns) round(left, columns - left);
    }
  }
  return rows_of(column_pairs);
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
