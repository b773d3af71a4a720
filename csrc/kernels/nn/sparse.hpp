// A first dense layer whose input rows are sparse. They are never made dense.
#pragma once

#include "kernels/nn/activations.hpp"
#include "kernels/nn/model.hpp"

namespace pybp::PYBP_ISA {

template <class T>
PYBP_NOINLINE void sparse_forward(const Model<T>& model, const Chunk& chunk, Range rows) {
  const Layer<T>& layer = model.layers[1];
  const Weights<T>& weights = *layer.weights;
  const SparseRows<T> x = model.job->samples.sparse;
  const T scale = model.job->architecture.input_scale;
  for (Size column = 0; column < weights.outputs; column += panel_width<T>) {
    const Matrix<T> panel = weights.values.panel(column);
    with_vector_count<T>(weights.values.width(column), [&](auto count) PYBP_LAMBDA_INLINE {
      for (Size row = rows.begin; row < rows.end; ++row) {
        Vec<T> sums[count.value];
        for (Size j = 0; j < count.value; ++j) {
          sums[j] = load(panel.row(weights.inputs) + j * lanes<T>);
        }
        const int64_t* const bounds = x.starts + chunk.selection.row(row);
        for (Size entry = bounds[0]; entry < bounds[1]; ++entry) {
          const Vec<T> value(x.values[entry] * scale);
          // A callback may have changed the caller's indices since they were checked.
          const Size input = static_cast<uint32_t>(x.columns[entry]);
          const T* const from = panel.row(input < weights.inputs ? input : 0);
          for (Size j = 0; j < count.value; ++j) {
            sums[j] = fma(value, load(from + j * lanes<T>), sums[j]);
          }
        }
        for (Size j = 0; j < count.value; ++j) {
          store(layer.outputs.row(row) + column + j * lanes<T>, sums[j]);
        }
      }
    });
  }
  activate(layer.activation, layer.outputs.from(rows.begin), rows.size(), layer.width);
}

// Adds the chunk's weight gradient to the part of the packed gradient that the caller owns.
template <class T>
PYBP_NOINLINE void add_sparse_gradient(const Model<T>& model, const Chunk& chunk, Range owned) {
  const Weights<T>& weights = *model.layers[1].weights;
  const SparseRows<T> x = model.job->samples.sparse;
  const T scale = model.job->architecture.input_scale;
  T* const gradient = model.gradient;
  for (Size column = 0; column < weights.outputs; column += panel_width<T>) {
    const Size width = weights.values.width(column);
    const Size panel = weights.values.panel(column).data - model.values;
    if (panel >= owned.end || panel + weights.inputs * width <= owned.begin) continue;
    for (Size row = 0; row < chunk.rows; ++row) {
      const T* const deltas = weights.deltas.row(row) + column;
      const int64_t* const bounds = x.starts + chunk.selection.row(row);
      for (Size entry = bounds[0], end = bounds[1]; entry < end; ++entry) {
        const Size offset = panel + x.columns[entry] * width;
        if (offset < owned.begin || offset >= owned.end) continue;
        const Vec<T> value(x.values[entry] * scale);
        for (Size i = 0; i < width; i += lanes<T>) {
          store(gradient + offset + i, fma(value, load(deltas + i), load(gradient + offset + i)));
        }
      }
    }
  }
}

}  // namespace pybp::PYBP_ISA
