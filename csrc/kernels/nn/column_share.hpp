// Sharing a first layer with long input rows among threads by its columns.
//
// Shared by rows, all its weights and inputs would pass between cores in every batch. Here each
// thread gathers all rows for itself, and keeps its columns of the weights from the forward pass
// through the update. Only the layer's outputs and deltas travel. The results are the same.
#pragma once

#include "kernels/nn/dense.hpp"
#include "kernels/nn/patches.hpp"

namespace pybp::PYBP_ISA {

template <class T>
class ColumnShare {
 public:
  // Every thread of the layout must have come.
  static bool applies(const Model<T>& model, const Worker& worker) {
    return model.private_inputs && worker.team_size == model.job->threads;
  }

  ColumnShare(const Model<T>& model, const Worker& worker)
      : model_(model), layer_(model.layers[1]), weights_(*layer_.weights) {
    if (!weights_.reads_in_place) weights_.sources = model.private_inputs[worker.rank].rows;
    weights_.rounded_sources = model.private_inputs[worker.rank].rounded;
    const Size panels = ceil_div(layer_.width, panel_width<T>) / worker.team_size;
    const Size first = worker.rank * panels * panel_width<T>;
    columns_ = {first, smaller(first + panels * panel_width<T>, layer_.width)};
    const Size patches = panels * weights_.patches_in_panel();
    patches_ = {model.patches + worker.rank * patches, model.patches + (worker.rank + 1) * patches};
    later_patches_ = share_of_patches(model, worker, worker.team_size * patches);
  }

  // The layer's weights with this thread's sources, and the patches that it updates with them.
  const Weights<T>& weights() const { return weights_; }
  PatchSpan<T> patches() const { return patches_; }
  PatchSpan<T> later_patches() const { return later_patches_; }

  // Writes this thread's columns of the layer's outputs.
  void forward(const Chunk& chunk) const {
    const NetworkJob<T>& job = *model_.job;
    Weights<T> own = weights_;
    own.values = own.values.only(columns_);
    if (own.is_rounded()) own.rounded_values = own.rounded_values.only(columns_);
    // No later layer needs taller blocks, and short ones are still close at hand when they are
    // read.
    const Size block_rows =
        rows_per_block(model_, own.inputs * columns_.size(), long_rows_to_prefetch / 2);
    for (Size first = 0; first < chunk.rows; first += block_rows) {
      const Range rows{first, smaller(first + block_rows, chunk.rows)};
      look_to_inputs(model_, chunk.selection.from(rows.end), block_rows, columns_.size(),
                     *chunk.lookahead);
      if (!own.reads_in_place) {
        gather<T>(job.samples.inputs, chunk.selection.from(first), rows.size(), own.inputs,
                  job.architecture.input_scale, own.sources.from(first));
      }
      apply_weights(own, left_operand(own, chunk, rows), rows.size(),
                    layer_.outputs.from(first, columns_.begin), Finish::none, chunk.lookahead);
    }
  }

  // Once all columns are there, any thread can activate its rows.
  void activate_rows(Range rows) const {
    activate(layer_.activation, layer_.outputs.from(rows.begin), rows.size(), layer_.width);
  }

 private:
  const Model<T>& model_;
  const Layer<T>& layer_;
  Weights<T> weights_;
  Range columns_{};
  PatchSpan<T> patches_{}, later_patches_{};
};

}  // namespace pybp::PYBP_ISA
