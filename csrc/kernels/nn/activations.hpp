// Activation functions y = f(z). Their derivatives are written in terms of y.
#pragma once

#include "core/network.hpp"
#include "kernels/nn/across_lanes.hpp"
#include "kernels/nn/matrix.hpp"
#include "kernels/nn/sigmoid.hpp"

namespace pybp::PYBP_ISA {

// All of these keep NaN, which is how bad input and divergence come to light.

template <class T>
PYBP_INLINE Vec<T> relu(Vec<T> z) {
  return max(z, Vec<T>(0));
}

template <class T>
PYBP_INLINE Vec<T> relu_backward(Vec<T> y, Vec<T> grad) {
  return select(y > T(0), grad, Vec<T>(0));
}

template <class T>
PYBP_INLINE Vec<T> hyperbolic_tangent(Vec<T> z) {
  const Vec<T> grown = exponential_minus_one(min(z + z, Vec<T>(40)));
  return grown / (grown + T(2));
}

template <class T>
PYBP_INLINE Vec<T> hyperbolic_tangent_backward(Vec<T> y, Vec<T> grad) {
  return grad * fnma(y, y, Vec<T>(1));
}

template <class T>
PYBP_INLINE Vec<T> step(Vec<T> z) {
  return select(z > T(0), Vec<T>(1), select(z <= T(0), Vec<T>(0), z));
}

// What softmax divided each of up to `lanes` rows by: y = e^(z - peak) / total.
template <class T>
struct SoftmaxScales {
  T peaks[lanes<T>];
  Vec<T> totals;
};

// For up to `lanes` rows. The padding of y becomes zero.
template <class T>
PYBP_INLINE SoftmaxScales<T> softmax(Matrix<T> z, Matrix<T> y, Size rows, Size columns) {
  constexpr T lowest = std::numeric_limits<T>::lowest();
  SoftmaxScales<T> scales;
  RowVectors<T> partial;
  for (Size row = 0; row < rows; ++row) {
    Vec<T> peak(lowest);
    for_each_vector<T>(columns, [&](Size column, auto keep) PYBP_LAMBDA_INLINE {
      peak = max(peak, keep(load(z.row(row) + column), lowest));
    });
    partial.of_row[row] = peak;
  }
  store(scales.peaks, partial.reduced(rows, Max()));

  for (Size row = 0; row < rows; ++row) {
    Vec<T> total(0);
    for_each_vector<T>(columns, [&](Size column, auto keep) PYBP_LAMBDA_INLINE {
      const Vec<T> power = keep(exponential(load(z.row(row) + column) - scales.peaks[row]), 0);
      store(y.row(row) + column, power);
      total += power;
    });
    partial.of_row[row] = total;
  }
  scales.totals = partial.reduced(rows, Add());

  T inverses[lanes<T>];
  store(inverses, T(1) / scales.totals);
  for (Size row = 0; row < rows; ++row) {
    for (T* at = y.row(row); at < y.row(row) + columns; at += lanes<T>) {
      store(at, load(at) * inverses[row]);
    }
  }
  return scales;
}

template <class T>
PYBP_NOINLINE void softmax_in_place(Matrix<T> values, Size rows, Size columns) {
  for (Size row = 0; row < rows; row += lanes<T>) {
    softmax(values.from(row), values.from(row), smaller(lanes<T>, rows - row), columns);
  }
}

// grad becomes y * (grad - y . grad), row by row.
template <class T>
PYBP_NOINLINE void softmax_backward(Matrix<T> y, Matrix<T> grad, Size rows, Size columns) {
  for (Size row = 0; row < rows; ++row) {
    const T* const outputs = y.row(row);
    T* const grads = grad.row(row);
    Vec<T> dot(0);
    for (Size i = 0; i < columns; i += lanes<T>) dot = fma(load(outputs + i), load(grads + i), dot);
    dot = reduce(dot, Add());
    for (Size i = 0; i < columns; i += lanes<T>) {
      store(grads + i, load(outputs + i) * (load(grads + i) - dot));
    }
  }
}

// Calls use(f), where y = f(z) for a vector. Softmax, which needs the whole row, gets the identity.
template <class T, class Use>
PYBP_INLINE void with_function(Activation activation, Use use) {
  switch (activation) {
    case Activation::identity:
    case Activation::softmax:
      return use([](Vec<T> z) PYBP_LAMBDA_INLINE { return z; });
    case Activation::sigmoid:
      return use([](Vec<T> z) PYBP_LAMBDA_INLINE { return sigmoid(z); });
    case Activation::tanh:
      return use([](Vec<T> z) PYBP_LAMBDA_INLINE { return hyperbolic_tangent(z); });
    case Activation::relu:
      return use([](Vec<T> z) PYBP_LAMBDA_INLINE { return relu(z); });
    case Activation::exp:
      return use([](Vec<T> z) PYBP_LAMBDA_INLINE { return exponential(z); });
    case Activation::step:
      return use([](Vec<T> z) PYBP_LAMBDA_INLINE { return step(z); });
  }
}

// Likewise calls use(back), where back(y, grad) = f'(z) * grad.
template <class T, class Use>
PYBP_INLINE void with_derivative(Activation activation, Use use) {
  using V = Vec<T>;
  switch (activation) {
    case Activation::identity:
    case Activation::softmax:
    case Activation::step:
      return use([](V, V g) PYBP_LAMBDA_INLINE { return g; });
    case Activation::sigmoid:
      return use([](V y, V g) PYBP_LAMBDA_INLINE { return sigmoid_backward(y, g); });
    case Activation::tanh:
      return use([](V y, V g) PYBP_LAMBDA_INLINE { return hyperbolic_tangent_backward(y, g); });
    case Activation::relu:
      return use([](V y, V g) PYBP_LAMBDA_INLINE { return relu_backward(y, g); });
    case Activation::exp:
      return use([](V y, V g) PYBP_LAMBDA_INLINE { return y * g; });
  }
}

// Replaces z with f(z).
template <class T>
PYBP_INLINE void activate(Activation activation, Matrix<T> z, Size rows, Size columns) {
  if (activation == Activation::identity) return;
  if (activation == Activation::softmax) return softmax_in_place(z, rows, columns);
  with_function<T>(activation, [&](auto function) PYBP_LAMBDA_INLINE {
    T* const end = z.row(rows - 1) + columns;
    for (T* at = z.data; at < end; at += lanes<T>) store(at, function(load(at)));
  });
}

// Turns a gradient with respect to y into one with respect to z. Both matrices have one stride.
template <class T>
PYBP_INLINE void activate_backward(Activation activation, Matrix<T> y, Matrix<T> grad, Size rows,
                                   Size columns) {
  if (activation == Activation::identity) return;
  if (activation == Activation::softmax) return softmax_backward(y, grad, rows, columns);
  with_derivative<T>(activation, [&](auto back) PYBP_LAMBDA_INLINE {
    const Size end = (rows - 1) * y.stride + columns;
    for (Size i = 0; i < end; i += lanes<T>) {
      store(grad.data + i, back(load(y.data + i), load(grad.data + i)));
    }
  });
}

}  // namespace pybp::PYBP_ISA
