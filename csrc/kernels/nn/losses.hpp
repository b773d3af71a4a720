// Losses, and the output layer's deltas.
//
// Squared error takes the outputs y. Every other loss is matched to an activation: it takes z,
// which keeps it accurate where y saturates, and its delta is simply y - target.
#pragma once

#include "kernels/nn/activations.hpp"

namespace pybp::PYBP_ISA {

// Some rows of the output layer. The padding of the targets is zero, as that of the deltas will be.
template <class T>
struct Scoring {
  Matrix<T> outputs, targets, deltas;
  const T* scales;  // each row's share of the batch
  Size rows, columns;
};

template <class T>
struct LossTerm {
  Vec<T> loss, error;
};

template <class T>
PYBP_INLINE LossTerm<T> sigmoid_cross_entropy(Vec<T> z, Vec<T> target) {
  const Vec<T> unlikely = sigmoid(-abs(z));
  const Vec<T> y = select(z > T(0), T(1) - unlikely, unlikely);
  return {fnma(target, z, relu(z)) - log1p(-unlikely), y - target};
}

// Half the Poisson deviance: t log(t / y) - t + y.
template <class T>
PYBP_INLINE LossTerm<T> poisson(Vec<T> z, Vec<T> target) {
  const Vec<T> error = exponential(z) - target;
  const Vec<T> log_target = log(select(target > T(0), target, Vec<T>(1)));
  return {fma(target, log_target - z, error), error};
}

// The perceptron criterion, whose gradient is Rosenblatt's rule.
template <class T>
PYBP_INLINE LossTerm<T> perceptron(Vec<T> z, Vec<T> target) {
  const Vec<T> error = step(z) - target;
  return {error * z, error};
}

template <class T, class TermOf>
PYBP_INLINE void score_terms(const Scoring<T> s, RowVectors<T>& losses, TermOf term_of) {
  for (Size row = 0; row < s.rows; ++row) {
    Vec<T> loss(0);
    for (Size column = 0; column < s.columns; column += lanes<T>) {
      const Mask<T> real = lane_numbers<T>() < T(s.columns - column);
      const LossTerm<T> term =
          term_of(load(s.outputs.row(row) + column), load(s.targets.row(row) + column));
      store(s.deltas.row(row) + column, select(real, term.error * s.scales[row], Vec<T>(0)));
      loss += select(real, term.loss, Vec<T>(0));
    }
    losses.of_row[row] = loss;
  }
}

// As a row's targets add up to 1, its loss is log(total) + sum(target * (peak - z)).
template <class T>
PYBP_INLINE Vec<T> softmax_cross_entropy(const Scoring<T> s) {
  const SoftmaxScales<T> scales = softmax(s.outputs, s.deltas, s.rows, s.columns);
  RowVectors<T> shortfalls;
  for (Size row = 0; row < s.rows; ++row) {
    Vec<T> shortfall(0);
    for_each_vector<T>(s.columns, [&](Size column, auto keep) PYBP_LAMBDA_INLINE {
      const Vec<T> target = load(s.targets.row(row) + column);
      const Vec<T> z = keep(load(s.outputs.row(row) + column), 0);
      T* const delta = s.deltas.row(row) + column;
      store(delta, (load(delta) - target) * s.scales[row]);
      shortfall = fma(target, scales.peaks[row] - z, shortfall);
    });
    shortfalls.of_row[row] = shortfall;
  }
  return log(scales.totals) + shortfalls.reduced(s.rows, Add());
}

// For up to `lanes` rows: writes their deltas, and returns their unscaled losses, one in each lane.
template <class T>
PYBP_INLINE Vec<T> score(Loss loss, Activation activation, const Scoring<T> s) {
  const bool is_softmax = activation == Activation::softmax;
  RowVectors<T> losses;
  if (loss == Loss::squared_error) {
    with_derivative<T>(activation, [&](auto back) PYBP_LAMBDA_INLINE {
      score_terms(s, losses, [&](Vec<T> y, Vec<T> target) PYBP_LAMBDA_INLINE {
        const Vec<T> error = y - target;
        return LossTerm<T>{error * error * T(0.5), back(y, error)};
      });
    });
    if (is_softmax) softmax_backward(s.outputs, s.deltas, s.rows, s.columns);
  } else if (is_softmax) {
    return softmax_cross_entropy(s);
  } else if (loss == Loss::cross_entropy) {
    score_terms(s, losses, sigmoid_cross_entropy<T>);
  } else if (loss == Loss::poisson) {
    score_terms(s, losses, poisson<T>);
  } else {
    score_terms(s, losses, perceptron<T>);
  }
  return losses.reduced(s.rows, Add());
}

}  // namespace pybp::PYBP_ISA
