// Takes some rows of a chunk through all layers. Rows are independent, so threads need not meet.
#pragma once

#include "kernels/nn/dense.hpp"
#include "kernels/nn/dropout.hpp"
#include "kernels/nn/embedding.hpp"
#include "kernels/nn/last.hpp"
#include "kernels/nn/losses.hpp"
#include "kernels/nn/recurrent.hpp"
#include "kernels/nn/sequences.hpp"
#include "kernels/nn/sparse.hpp"

namespace pybp::PYBP_ISA {

// An even share, in whole pairs of rows, as mixed precision needs.
inline Range share_of_rows(Size rows, const Worker& worker) {
  if (worker.team_size == 1) return {0, rows};
  const Size pairs = ceil_div(rows, 2);
  const auto first_of = [&](int rank) {
    return smaller(rows, pairs * rank / worker.team_size * 2);
  };
  return {first_of(worker.rank), first_of(worker.rank + 1)};
}

template <class T>
PYBP_NOINLINE void forward(const Model<T>& model, const Chunk& chunk, const Share<T>& share,
                           Size first_layer = 0) {
  const NetworkJob<T>& job = *model.job;
  for (const Layer<T>* layer = model.layers + first_layer; layer <= &model.output(); ++layer) {
    const Range rows = share.rows[layer->level];
    switch (layer->kind) {
      case LayerKind::input:
        if (layer->level > 0) {
          gather_steps(model, rows);
        } else if (layer->outputs.data) {
          gather<T>(job.samples.inputs, chunk.selection.from(rows.begin), rows.size(), layer->width,
                    job.architecture.input_scale, layer->outputs.from(rows.begin));
        }
        break;
      case LayerKind::dense:
        if (layer->weights->sources.data)
          dense_forward(*layer, chunk, rows);
        else
          sparse_forward(model, chunk, rows);
        break;
      case LayerKind::dropout:
        dropout_forward(*layer, chunk, rows);
        break;
      case LayerKind::embedding:
        embedding_forward(*layer, rows);
        break;
      case LayerKind::rnn:
      case LayerKind::lstm:
        with_recurrent_pass(model, *layer, share,
                            [&](auto&& pass) { pass.forward(chunk.lookahead); });
        break;
      case LayerKind::last:
        last_forward(model, *layer, rows);
        break;
      case LayerKind::segments:
        break;
    }
    if (!share.has_outputs && layer->level == 0) return;
  }
}

// A saturating activation would hide an infinite input, unless a gradient is multiplied by it.
template <class T>
bool inputs_are_finite(const Model<T>& model, const Share<T>& share) {
  const Layer<T>& input = model.layers[0];
  if (!input.outputs.data) return true;
  const Range rows = share.rows[input.level];
  Vec<T> zeros(0);
  for (Size row = rows.begin; row < rows.end; ++row) {
    zeros += times_zero(input.outputs.row(row), input.width);
  }
  return all(zeros == T(0));
}

// Finds the rows' losses and the output layer's deltas, each times its sample's weight and `scale`.
template <class T>
PYBP_NOINLINE void score_rows(const Model<T>& model, const Chunk& chunk, const Share<T>& share,
                              double scale) {
  const Samples<T>& samples = model.job->samples;
  const Layer<T>& output = model.output();
  const Range rows = share.rows[output.level];
  const Selection selection =
      output.level == 0 ? chunk.selection : Selection{model.output_places, 0, rows.end};
  gather_targets(samples, selection.from(rows.begin), rows.size(), output.width,
                 model.targets.from(rows.begin));
  for (Size row = rows.begin; row < rows.end; ++row) {
    model.row_scales[row] = samples.weights ? samples.weights[selection.row(row)] * scale : scale;
  }
  for (Size row = rows.begin; row < rows.end; row += lanes<T>) {
    const Size count = smaller(lanes<T>, rows.end - row);
    const Vec<T> losses =
        score<T>(model.job->architecture.loss, model.output_activation,
                 {output.outputs.from(row), model.targets.from(row), output.deltas.from(row),
                  model.row_scales + row, count, output.width});
    store_first(model.row_losses + row, losses * load_first(model.row_scales + row, count), count);
  }
}

// Each layer turns its own deltas into those of the layer before it.
template <class T>
PYBP_NOINLINE void backward(const Model<T>& model, const Chunk& chunk, const Share<T>& share) {
  for (const Layer<T>* layer = &model.output(); layer->deltas.data; --layer) {
    const Range rows = share.rows[layer->level];
    switch (layer->kind) {
      case LayerKind::input:
      case LayerKind::embedding:
      case LayerKind::segments:
        break;
      case LayerKind::dense:
        dense_backward(*layer, chunk, rows);
        break;
      case LayerKind::dropout:
        dropout_backward(*layer, chunk, rows);
        break;
      case LayerKind::rnn:
      case LayerKind::lstm:
        with_recurrent_pass(model, *layer, share,
                            [&](auto&& pass) { pass.backward(chunk.lookahead); });
        break;
      case LayerKind::last:
        last_backward(model, *layer, rows);
        break;
    }
  }
}

}  // namespace pybp::PYBP_ISA
