// Dropout. The backward pass works out the mask again, which is quicker than storing it.
#pragma once

#include "kernels/nn/activations.hpp"
#include "kernels/nn/model.hpp"
#include "kernels/nn/random.hpp"

namespace pybp::PYBP_ISA {

template <class T>
PYBP_NOINLINE void apply_dropout_mask(const Layer<T>& layer, const Chunk& chunk, Range rows,
                                      Matrix<T> from, Matrix<T> to) {
  const uint64_t layer_key = derive_key(chunk.epoch_key, layer.number);
  const auto threshold = static_cast<uint32_t>(layer.dropout_rate * 0x1p32);
  const T boost = 1 / (1 - layer.dropout_rate);
  const Size columns = padded<T>(layer.width);
  for (Size row = rows.begin; row < rows.end; ++row) {
    const uint64_t key =
        derive_key(layer_key, layer.row_ids ? layer.row_ids[row] : chunk.selection.first + row);
    const T* __restrict const in = from.row(row);
    T* __restrict const out = to.row(row);
    // The compiler vectorises this.
    for (Size i = 0; i < columns; ++i) {
      out[i] = in[i] * boost * T(random_word(key, static_cast<uint32_t>(i)) >= threshold);
    }
  }
}

template <class T>
void dropout_forward(const Layer<T>& layer, const Chunk& chunk, Range rows) {
  apply_dropout_mask(layer, chunk, rows, layer.previous().outputs, layer.outputs);
}

template <class T>
PYBP_NOINLINE void dropout_backward(const Layer<T>& layer, const Chunk& chunk, Range rows) {
  const Layer<T>& previous = layer.previous();
  apply_dropout_mask(layer, chunk, rows, layer.deltas, previous.deltas);
  activate_backward(previous.activation, previous.outputs.from(rows.begin),
                    previous.deltas.from(rows.begin), rows.size(), previous.width);
}

}  // namespace pybp::PYBP_ISA
