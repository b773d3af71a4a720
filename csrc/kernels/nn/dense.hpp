// The fully connected layer, y = f(x W + b).
#pragma once

#include "kernels/nn/activations.hpp"
#include "kernels/nn/model.hpp"
#include "kernels/nn/product.hpp"

namespace pybp::PYBP_ISA {

// z (rows, outputs) = finish(x (rows, inputs) W + b).
template <class T>
PYBP_INLINE void apply_weights(const Weights<T>& weights, Matrix<T> x, Size rows, Matrix<T> z,
                               Finish finish) {
  for (Size column = 0; column < weights.outputs; column += panel_width<T>) {
    const Matrix<T> panel = weights.values.panel(column);
    const Matrix<T> bias{panel.row(weights.inputs), 0};
    multiply<T>({rows, weights.inputs, weights.values.width(column), x.data, x.stride, 1, panel,
                 z.from(0, column), bias, finish});
  }
}

template <class T>
void dense_forward(const Layer<T>& layer, Range rows) {
  const bool is_relu = layer.activation == Activation::relu;
  const Matrix<T> outputs = layer.outputs.from(rows.begin);
  apply_weights(*layer.weights, layer.previous().outputs.from(rows.begin), rows.size(), outputs,
                is_relu ? Finish::relu : Finish::none);
  if (!is_relu) activate(layer.activation, outputs, rows.size(), layer.width);
}

// The previous layer's deltas (rows, inputs) = f'(its z) * (deltas (rows, outputs) W^T).
template <class T>
void dense_backward(const Layer<T>& layer, Range rows) {
  const Layer<T>& previous = layer.previous();
  const Panels<T>& transposed = layer.weights->transposed;
  const bool is_relu = previous.activation == Activation::relu;
  const Matrix<T> outputs = previous.outputs.from(rows.begin);
  const Matrix<T> deltas = previous.deltas.from(rows.begin);
  for (Size column = 0; column < previous.width; column += panel_width<T>) {
    multiply<T>({rows.size(), layer.width, transposed.width(column), layer.deltas.row(rows.begin),
                 layer.deltas.stride, 1, transposed.panel(column), deltas.from(0, column),
                 Matrix<T>{}, is_relu ? Finish::relu_backward : Finish::none,
                 outputs.from(0, column)});
  }
  if (!is_relu)
    activate_backward(previous.activation, outputs, deltas, rows.size(), previous.width);
}

}  // namespace pybp::PYBP_ISA
