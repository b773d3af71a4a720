// Products for weights with one output, as in regression and two-way classification. Lanes across
// the outputs would all be padding but one, so here they run across the inputs.
#pragma once

#include "kernels/nn/across_lanes.hpp"
#include "kernels/nn/matrix.hpp"

namespace pybp::PYBP_ISA {

// Every lane of row i of z becomes x[i] . w + bias.
template <class T>
PYBP_NOINLINE void dot_rows(Rows<T> x, Size rows, Size inputs, const T* w, T bias, Matrix<T> z) {
  for (Size first = 0; first < rows; first += lanes<T>) {
    const Size count = smaller(lanes<T>, rows - first);
    RowVectors<T> dots;
    for (Size row = 0; row < count; ++row) {
      const T* const from = x.row(first + row);
      Vec<T> dot(0);
      for_each_vector<T>(inputs, [&](Size i, auto keep) PYBP_LAMBDA_INLINE {
        dot = fma(keep(load(from + i), 0), load(w + i), dot);
      });
      dots.of_row[row] = dot;
    }
    T sums[lanes<T>];
    store(sums, dots.reduced(count, Add()) + bias);
    for (Size row = 0; row < count; ++row) store(z.row(first + row), Vec<T>(sums[row]));
  }
}

// Row i of `gradient`, one vector, gets x[:, i] . deltas in its first lane, in place of or on top
// of what is there.
template <class T>
PYBP_NOINLINE void dot_columns(Rows<T> x, Size samples, Size inputs, Matrix<T> deltas, bool add,
                               T* gradient) {
  const Mask<T> is_first = lane_numbers<T>() == T(0);
  for (Size first = 0; first < inputs; first += panel_width<T>) {
    const Size count = smaller(panel_width<T>, inputs - first);
    T dots[panel_width<T>];
    with_vector_count<T>(padded<T>(count), [&](auto vectors) PYBP_LAMBDA_INLINE {
      // Two sets of sums shorten the chains of dependent additions.
      Vec<T> sums[2][vectors.value] = {};
      const auto add_sample = [&](Size sample, Size way) PYBP_LAMBDA_INLINE {
        const Vec<T> delta(*deltas.row(sample));
        for (Size j = 0; j < vectors.value; ++j) {
          sums[way][j] = fma(delta, load(x.row(sample) + first + j * lanes<T>), sums[way][j]);
        }
      };
      for (Size sample = 0; sample + 1 < samples; sample += 2) {
        add_sample(sample, 0);
        add_sample(sample + 1, 1);
      }
      if (samples % 2 == 1) add_sample(samples - 1, 0);
      for (Size j = 0; j < vectors.value; ++j) store(dots + j * lanes<T>, sums[0][j] + sums[1][j]);
    });
    for (Size i = 0; i < count; ++i) {
      T* const to = gradient + (first + i) * lanes<T>;
      const Vec<T> dot = select(is_first, Vec<T>(dots[i]), Vec<T>(0));
      store(to, add ? load(to) + dot : dot);
    }
  }
}

}  // namespace pybp::PYBP_ISA
