// The fully connected layer, y = f(x W + b).
#pragma once

#include "kernels/nn/activations.hpp"
#include "kernels/nn/model.hpp"
#include "kernels/nn/panel_product.hpp"
#include "kernels/nn/single_output.hpp"

namespace pybp::PYBP_ISA {

// z (rows, outputs) = finish(x (rows, inputs) W + b). For rounded weights, x holds column pairs.
template <class T>
PYBP_INLINE void apply_weights(const Weights<T>& weights, Rows<T> x, Size rows, Matrix<T> z,
                               Finish finish, Lookahead* lookahead = nullptr) {
  const bool rounded = weights.is_rounded();
  const Panels<T>& panels = rounded ? weights.rounded_values : weights.values;
  const Size depth = rounded ? panels.rows : weights.inputs;
  Product<T> product{rows, depth, 0, x, {}, z};
  product.finish = finish;
  product.bfloat16 = rounded;
  product.lookahead = lookahead;
  multiply_panels(product, panels, &weights.values);
}

// These rows of the chunk's sources, in the form that apply_weights takes.
template <class T>
PYBP_INLINE Rows<T> left_operand(const Weights<T>& weights, const Chunk& chunk, Range rows) {
  const Rows<T> x = weights.sources_of(chunk.selection);
  if (!weights.is_rounded()) return x.from(rows.begin);
  return round_rows(x, rows, weights.inputs, weights.rounded_sources, chunk.scratch_row);
}

template <class T>
void dense_forward(const Layer<T>& layer, const Chunk& chunk, Range rows) {
  const Weights<T>& weights = *layer.weights;
  const Matrix<T> outputs = layer.outputs.from(rows.begin);
  const Rows<T> x = left_operand(weights, chunk, rows);
  if (weights.outputs == 1) {
    const T bias = *weights.values.panel(0).row(weights.inputs);
    dot_rows(x, rows.size(), weights.inputs, weights.transposed.data, bias, outputs);
  } else if (layer.activation == Activation::relu) {
    return apply_weights(weights, x, rows.size(), outputs, Finish::relu, chunk.lookahead);
  } else {
    apply_weights(weights, x, rows.size(), outputs, Finish::none, chunk.lookahead);
  }
  activate(layer.activation, outputs, rows.size(), layer.width);
}

// The previous layer's deltas (rows, inputs) = f'(its z) * (deltas (rows, outputs) W^T).
template <class T>
void dense_backward(const Layer<T>& layer, const Chunk& chunk, Range rows) {
  const Weights<T>& weights = *layer.weights;
  const bool rounded = weights.is_rounded();
  const Rows<T> own = rounded ? round_rows(rows_of(layer.deltas), rows, layer.width,
                                           weights.rounded_deltas, chunk.scratch_row)
                              : rows_of(layer.deltas).from(rows.begin);
  const Layer<T>& previous = layer.previous();
  if (!previous.deltas.data) return;

  const Panels<T>& transposed = weights.transposed;
  const Matrix<T> outputs = previous.outputs.from(rows.begin);
  const Matrix<T> deltas = previous.deltas.from(rows.begin);
  const bool is_relu = previous.activation == Activation::relu;
  Product<T> product{rows.size(), transposed.rows, 0, own, {}, deltas};
  product.finish = is_relu ? Finish::relu_backward : Finish::none;
  product.relu_outputs = outputs;
  product.bfloat16 = rounded;
  product.lookahead = chunk.lookahead;
  multiply_panels<T>(product, transposed, nullptr);
  if (is_relu) return;
  activate_backward(previous.activation, outputs, deltas, rows.size(), previous.width);
}

}  // namespace pybp::PYBP_ISA
