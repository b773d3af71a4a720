// Looks each token up in a table. The input layer holds the tokens, as numbers in its one column.
#pragma once

#include "kernels/nn/model.hpp"

namespace pybp::PYBP_ISA {

// Negative if it is not in the table.
template <class T>
PYBP_INLINE Size token_in(const Layer<T>& layer, Size row) {
  const T token = *layer.previous().outputs.row(row);
  return token >= 0 && token < T(layer.weights->inputs) ? static_cast<Size>(token) : -1;
}

template <class T>
PYBP_NOINLINE void embedding_forward(const Layer<T>& layer, Range rows) {
  const Panels<T>& table = layer.weights->values;
  for (Size column = 0; column < layer.width; column += panel_width<T>) {
    const Matrix<T> panel = table.panel(column);
    for (Size row = rows.begin; row < rows.end; ++row) {
      const Size token = token_in(layer, row);
      T* const outputs = layer.outputs.row(row) + column;
      // NaN makes the job fail, and Python then finds the cause.
      if (token < 0)
        fill_row(std::numeric_limits<T>::quiet_NaN(), table.width(column), outputs);
      else
        copy_row(panel.row(token), table.width(column), outputs);
    }
  }
}

// Adds the gradient of the first `rows` to the part of the packed gradient that the caller owns.
template <class T>
PYBP_NOINLINE void add_embedding_gradient(const Model<T>& model, const Layer<T>& layer, Size rows,
                                          Range owned) {
  const Panels<T>& table = layer.weights->values;
  for (Size column = 0; column < layer.width; column += panel_width<T>) {
    const Size width = table.width(column), panel = table.panel(column).data - model.values;
    for (Size row = 0; row < rows; ++row) {
      const Size token = token_in(layer, row), offset = panel + token * width;
      if (token < 0 || offset < owned.begin || offset >= owned.end) continue;
      add_row(layer.deltas.row(row) + column, width, model.gradient + offset);
    }
  }
}

}  // namespace pybp::PYBP_ISA
