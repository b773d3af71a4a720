// Keeps the last step of each sequence. Right after a recurrent layer, that layer does it itself.
#pragma once

#include "kernels/nn/activations.hpp"
#include "kernels/nn/model.hpp"

namespace pybp::PYBP_ISA {

template <class T>
PYBP_NOINLINE void last_forward(const Model<T>& model, const Layer<T>& layer, Range rows) {
  for (Size row = rows.begin; row < rows.end; ++row) {
    const Range steps = model.level[layer.level].parts[row];
    if (steps.size() == 0) continue;
    copy_row(layer.previous().outputs.row(steps.end - 1), layer.width, layer.outputs.row(row));
  }
}

template <class T>
PYBP_NOINLINE void last_backward(const Model<T>& model, const Layer<T>& layer, Range rows) {
  const Layer<T>& previous = layer.previous();
  for (Size row = rows.begin; row < rows.end; ++row) {
    const Range steps = model.level[layer.level].parts[row];
    const Size last = steps.end - 1;
    for (Size step = steps.begin; step < last; ++step) {
      fill_row(T(0), layer.width, previous.deltas.row(step));
    }
    copy_row(layer.deltas.row(row), layer.width, previous.deltas.row(last));
    activate_backward(previous.activation, previous.outputs.from(last), previous.deltas.from(last),
                      1, layer.width);
  }
}

}  // namespace pybp::PYBP_ISA
