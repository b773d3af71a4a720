// Decides where everything that a job needs lies in its workspace.
#pragma once

#include "kernels/nn/model.hpp"

namespace pybp::PYBP_ISA {

// Hands out memory in whole cache lines. Without memory it only counts, and hands out null.
class Arena {
 public:
  explicit Arena(std::byte* memory) : memory_(memory) {}

  template <class Item>
  Item* take(Size count) {
    std::byte* const start = memory_ ? memory_ + used_ : nullptr;
    used_ += (count * Size{sizeof(Item)} + 63) & -64;
    return reinterpret_cast<Item*>(start);
  }

  template <class T>
  Matrix<T> take_matrix(Size rows, Size columns) {
    Size stride = padded<T>(columns);
    // Rows a power of two apart would compete for a few sets of the cache.
    if (stride * sizeof(T) % 512 == 0) stride += 64 / sizeof(T);
    return {take<T>(rows * stride), stride};
  }

  Size used() const { return used_; }

 private:
  std::byte* memory_;
  Size used_ = 0;
};

// Whether to learn by the loop in online.hpp.
template <class T>
bool learns_online(const NetworkJob<T>& job) {
  const Training<T>& training = job.training;
  if (job.task != Task::train || training.batch_size > 1 || job.samples.is_sparse()) return false;
  if (training.bfloat16) return false;
  return training.rule.clip_norm == 0 && training.rule.clip_value == 0 && !training.gradient_norms;
}

template <class T>
class Layout {
 public:
  Layout(const NetworkJob<T>& job, std::byte* memory)
      : job_(job),
        arena_(memory),
        measuring_(memory == nullptr),
        learns_(job.learns()),
        packs_(learns_ || job.samples.count >= rows_worth_packing) {
    auto* const placed = arena_.take<Model<T>>(1);
    model_.job = &job;
    model_.chunk_rows = chunk_rows();
    if (packs_) add_packed_arrays();
    add_layers();
    if (job.task != Task::predict) add_scoring();
    if (job.training.shuffle) model_.shuffled_rows = arena_.take<int64_t>(job.samples.count);
    if (placed) *placed = model_;
  }

  Size bytes() const { return arena_.used(); }

 private:
  static constexpr Size rows_worth_packing = 96;

  // Enough rows to reuse each weight many times, but few enough to bound the memory for
  // activations, and the time between two looks at Ctrl-C.
  Size chunk_rows() const {
    const Architecture& net = job_.architecture;
    const Size batch = job_.task == Task::train ? job_.training.batch_size : job_.samples.count;
    if (batch <= 8) return batch;
    Size row_size = 0;
    for (Size i = job_.samples.is_sparse(); i < net.layer_count; ++i)
      row_size += net.layers[i].width;
    const Size wanted = job_.task == Task::predict ? 192 * job_.threads : 512;
    const Size by_memory = larger<Size>((Size{1} << 24) / row_size, 8);
    Size by_time = wanted;
    while (by_time > 128 && by_time * net.parameter_count > 5'000'000'000) by_time /= 2;
    return smaller(smaller(batch, wanted), smaller(by_memory, by_time));
  }

  bool keeps_gradient() const {
    if (job_.task != Task::train) return learns_;
    const Training<T>& training = job_.training;
    return training.batch_size > model_.chunk_rows || training.rule.clip_norm > 0 ||
           job_.samples.is_sparse();
  }

  void add_packed_arrays() {
    const Architecture& net = job_.architecture;
    Size size = 0, patches = 0;
    for (Size i = 1; i < net.layer_count; ++i) {
      if (net.layers[i].kind != LayerKind::dense) continue;
      const Size inputs = net.layers[i - 1].width, outputs = net.layers[i].width;
      size += (inputs + 1) * padded<T>(outputs);
      patches += (ceil_div(inputs, patch_rows) + 1) * ceil_div(outputs, panel_width<T>);
    }
    model_.patches = arena_.take<Patch<T>>(patches);
    model_.values = arena_.take<T>(size);
    for (int i = 0; i < job_.training.rule.moment_count(); ++i) {
      model_.moments[i] = arena_.take<T>(size);
    }
    if (keeps_gradient())
      model_.gradient = arena_.take<T>(size);
    else if (learns_)
      model_.patch_scratch = arena_.take<T>(job_.threads * patch_rows * panel_width<T>);
  }

  void add_layers() {
    const Architecture& net = job_.architecture;
    model_.layers = arena_.take<Layer<T>>(net.layer_count);
    Layer<T> previous{};
    for (Size number = 0; number < net.layer_count; ++number) {
      const LayerSpec& spec = net.layers[number];
      if (spec.kind == LayerKind::dropout && !job_.objective.dropout) continue;
      Layer<T> layer{spec.kind, spec.width, spec.activation, spec.dropout_rate, number, {}, {}, {}};
      if (number > 0 || !job_.samples.is_sparse()) {
        layer.outputs = arena_.take_matrix<T>(model_.chunk_rows, spec.width);
      }
      const bool is_last = number == net.layer_count - 1;
      const bool learnt_from = learns_ && (spec.kind == LayerKind::dense || flat_offset_ > 0);
      if (learnt_from || (is_last && job_.task != Task::predict)) {
        layer.deltas = arena_.take_matrix<T>(model_.chunk_rows, spec.width);
      }
      if (spec.kind == LayerKind::dense) layer.weights = add_weights(previous, layer);
      if (is_last) {
        model_.output_activation = spec.activation;
        // A matched loss applies the activation itself.
        if (job_.task != Task::predict && net.loss != Loss::squared_error) {
          layer.activation = Activation::identity;
        }
      }
      if (!measuring_) model_.layers[model_.layer_count] = layer;
      ++model_.layer_count;
      previous = layer;
    }
  }

  // The map from the outputs of `source` to `layer`.
  Weights<T>* add_weights(const Layer<T>& source, const Layer<T>& layer) {
    const Size inputs = source.width, outputs = layer.width;
    auto* const weights = arena_.take<Weights<T>>(1);
    Weights<T> w{inputs, outputs, layer.number,   flat_offset_, packed_offset_,
                 {},     {},      source.outputs, layer.deltas};
    const bool is_sparse = job_.samples.is_sparse() && flat_offset_ == 0;
    const bool rounds = job_.training.bfloat16 && outputs > 1 && !is_sparse;
    if (rounds) add_rounded_copies(w);
    if (learns_ && (flat_offset_ > 0 || outputs == 1) && !learns_online(job_)) {
      const Size rows = rounds ? ceil_div(outputs, 2) : outputs;
      w.transposed = {arena_.take<T>(rows * padded<T>(inputs)), rows, inputs};
    }
    if (!measuring_) {
      T* const flat = job_.parameters + flat_offset_;
      w.values = packs_ ? Panels<T>{model_.values + packed_offset_, inputs + 1, outputs}
                        : Panels<T>{flat, inputs + 1, outputs, outputs};
      // The caller's single column is its own transpose.
      if (!learns_ && outputs == 1) w.transposed = {flat, 1, inputs};
      *weights = w;
      if (packs_) add_patches(*weights);
    }
    flat_offset_ += (inputs + 1) * outputs;
    packed_offset_ += (inputs + 1) * padded<T>(outputs);
    return weights;
  }

  void add_rounded_copies(Weights<T>& weights) {
    const Size depth = ceil_div(weights.inputs, 2), rows = model_.chunk_rows;
    weights.rounded_values = {arena_.take<T>(depth * padded<T>(weights.outputs)), depth,
                              weights.outputs};
    const auto rounded_rows = [&](Size columns) {
      return RoundedRows<T>{arena_.take_matrix<T>(rows, ceil_div(columns, 2)),
                            arena_.take_matrix<T>(ceil_div(rows, 2), columns)};
    };
    weights.rounded_sources = rounded_rows(weights.inputs);
    weights.rounded_deltas = rounded_rows(weights.outputs);
  }

  void add_patches(const Weights<T>& weights) {
    // An update costs about as much as the gradient of 16 samples.
    const Size work_per_weight = 16 + (weights.sources.data ? model_.chunk_rows : 0);
    Size offset = weights.packed_offset;
    for (Size column = 0; column < weights.outputs; column += panel_width<T>) {
      const Size width = weights.values.width(column);
      for (Size row = 0; row <= weights.inputs;) {
        const Size rows = larger<Size>(smaller(patch_rows, weights.inputs - row), 1);
        model_.patches[model_.patch_count++] = {&weights,          row, rows, column, width, offset,
                                                model_.patch_work, 0,   0,    true};
        model_.patch_work += rows * width * work_per_weight;
        offset += rows * width;
        row += rows;
      }
    }
  }

  void add_scoring() {
    model_.targets = arena_.take_matrix<T>(model_.chunk_rows, job_.architecture.outputs());
    model_.row_scales = arena_.take<T>(model_.chunk_rows);
    model_.row_losses = arena_.take<T>(model_.chunk_rows);
  }

  const NetworkJob<T>& job_;
  Arena arena_;
  const bool measuring_, learns_, packs_;
  Model<T> model_{};
  Size flat_offset_ = 0, packed_offset_ = 0;
};

}  // namespace pybp::PYBP_ISA
