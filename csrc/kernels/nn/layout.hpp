// Decides where everything that a job needs lies in its workspace.
#pragma once

#include "kernels/nn/arena.hpp"
#include "kernels/nn/model.hpp"
#include "kernels/nn/prefetching.hpp"
#include "kernels/nn/sequences.hpp"

namespace pybp::PYBP_ISA {

template <class T>
class Layout {
 public:
  Layout(const NetworkJob<T>& job, std::byte* memory)
      : job_(job),
        arena_(memory),
        measuring_(memory == nullptr),
        learns_(job.learns()),
        packs_(learns_ || worth_packing(job)) {
    auto* const placed = arena_.take<Model<T>>(1);
    model_.job = &job;
    model_.level[0].rows_per_sample = 1;
    if (job.architecture.depth() > 0)
      add_sequences();
    else
      model_.chunk_rows = chunk_rows();
    if (packs_) add_packed_arrays();
    add_layers();
    if (shares_columns()) add_private_inputs();
    if (job.task != Task::predict) add_scoring();
    if (job.training.shuffle) model_.shuffled_rows = arena_.take<int64_t>(job.samples.count);
    if (placed) *placed = model_;
  }

  Size bytes() const { return arena_.used(); }

 private:
  // Sparse rows read few of the weights.
  static bool worth_packing(const NetworkJob<T>& job) {
    const Samples<T>& samples = job.samples;
    if (job.task == Task::predict && samples.is_sparse()) return false;
    return samples.count * samples.sequences.steps * samples.sequences.words >= 96;
  }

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

  // Whether the first layer's products read the caller's rows, which saves a copy of long ones.
  bool reads_in_place() const {
    const Architecture& net = job_.architecture;
    const Table& inputs = job_.samples.inputs;
    if (job_.task != Task::train || job_.learns_online() || net.depth() > 0) return false;
    if (net.layers[1].kind != LayerKind::dense || net.layers[1].width == 1) return false;
    // Rows a large power of two apart would compete for a few sets of the cache.
    return has_long_rows(model_) && net.input_scale == 1 && as_matrix<T>(inputs).data &&
           inputs.row_stride % 1024 != 0;
  }

  Size rows_at(Size level) const { return model_.chunk_rows * model_.level[level].rows_per_sample; }

  void add_sequences() {
    const Architecture& net = job_.architecture;
    const Sequences& sequences = job_.samples.sequences;
    const SequenceChunks chunks = sequence_chunks(job_);
    model_.chunk_rows = chunks.samples;
    model_.window_steps = chunks.steps;
    model_.level[1].rows_per_sample = chunks.steps;
    model_.level[2].rows_per_sample = chunks.steps * sequences.words;
    for (Size level = 1; level <= net.depth(); ++level) {
      model_.level[level - 1].parts = arena_.take<Range>(rows_at(level - 1));
      model_.level[level].ids = arena_.take<uint64_t>(rows_at(level));
    }
    model_.input_offsets = arena_.take<int64_t>(rows_at(net.depth()));
    model_.output_places = arena_.take<int64_t>(rows_at(1));
    if (chunks.steps == sequences.steps) return;
    model_.updates_each_window =
        job_.task == Task::train && net.layers[net.layer_count - 1].level > 0;
    const Size samples = model_.updates_each_window ? job_.training.batch_size : chunks.samples;
    model_.state = {arena_.take<T>(samples * net.state_size), net.state_size};
  }

  bool keeps_gradient() const {
    if (job_.task != Task::train || job_.architecture.depth() > 0) return learns_;
    const Training<T>& training = job_.training;
    return training.batch_size > model_.chunk_rows || training.rule.clip_norm > 0 ||
           job_.samples.is_sparse();
  }

  void add_packed_arrays() {
    const Architecture& net = job_.architecture;
    Size size = 0, patches = 0;
    for (Size i = 1; i < net.layer_count; ++i) {
      const WeightShape shape(net.layers[i - 1], net.layers[i]);
      size += shape.rows() * padded<T>(shape.outputs);
      patches += (ceil_div(shape.inputs, patch_rows) + 1) * ceil_div(shape.outputs, panel_width<T>);
    }
    model_.patches = arena_.take<Patch<T>>(patches);
    model_.values = arena_.take<T>(size);
    for (int i = 0; i < job_.training.rule.moment_count(); ++i) {
      model_.moments[i] = arena_.take<T>(size);
    }
    if (keeps_gradient()) model_.gradient = arena_.take<T>(size);
  }

  void add_layers() {
    const Architecture& net = job_.architecture;
    model_.layers = arena_.take<Layer<T>>(net.layer_count);
    Layer<T> previous{};
    for (Size number = 0; number < net.layer_count; ++number) {
      const LayerSpec& spec = net.layers[number];
      if (has_no_work(number)) continue;
      const Size width = number == 0 ? net.inputs() : spec.width;
      Layer<T> layer{spec.kind,
                     width,
                     spec.activation,
                     spec.dropout_rate,
                     number,
                     spec.level,
                     model_.level[spec.level].ids};
      if (spec.is_recurrent()) {
        layer.activation = Activation::identity;  // Its deltas are the gradient of h.
        if (net.layers[number + 1].kind == LayerKind::last) --layer.level;
      }
      if (number > 0 || !(job_.samples.is_sparse() || reads_in_place())) {
        layer.outputs = arena_.take_matrix<T>(rows_at(layer.level), width);
      }
      const bool is_last = number == net.layer_count - 1;
      const WeightShape shape(net.layers[larger<Size>(number - 1, 0)], spec);
      const bool learnt_from = learns_ && (shape.size() > 0 || flat_offset_ > 0);
      if (learnt_from || (is_last && job_.task != Task::predict)) {
        layer.deltas = arena_.take_matrix<T>(rows_at(layer.level), width);
      }
      if (spec.is_recurrent()) layer.recurrence = add_recurrence(spec, shape);
      if (shape.size() > 0) layer.weights = add_weights(previous, layer, shape);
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

  bool has_no_work(Size number) const {
    const LayerSpec* const spec = job_.architecture.layers + number;
    if (spec->kind == LayerKind::dropout) return !job_.objective.dropout;
    if (spec->kind == LayerKind::last) return spec[-1].is_recurrent();
    return spec->kind == LayerKind::segments;
  }

  Recurrence<T>* add_recurrence(const LayerSpec& spec, const WeightShape& shape) {
    auto* const placed = arena_.take<Recurrence<T>>(1);
    const Size group = smaller(largest_group, rows_at(spec.level - 1)), rows = group * job_.threads;
    Matrix<T> kept_c;
    if (learns_ && spec.kind == LayerKind::lstm) {
      kept_c = arena_.take_matrix<T>(rows_at(spec.level), spec.width);
    }
    // x is copied in whole vectors, to just after h.
    const Matrix<T> hx =
        arena_.take_matrix<T>(rows, spec.width + padded<T>(shape.inputs - spec.width));
    const Matrix<T> z = arena_.take_matrix<T>(rows, shape.outputs);
    const Matrix<T> c = arena_.take_matrix<T>(rows, spec.width);
    if (placed) *placed = {spec.activation, state_offset_, kept_c, hx, z, c, group};
    state_offset_ += spec.state_size();
    return placed;
  }

  // The map from the outputs of `source` to `layer`.
  Weights<T>* add_weights(const Layer<T>& source, const Layer<T>& layer, const WeightShape& shape) {
    const Size inputs = shape.inputs, outputs = shape.outputs;
    auto* const weights = arena_.take<Weights<T>>(1);
    Weights<T> w{inputs,         outputs, layer.number, source.level, flat_offset_,
                 packed_offset_, {},      {},           {},           {}};
    const bool is_dense = layer.kind == LayerKind::dense;
    const bool is_recurrent = job_.architecture.layers[layer.number].is_recurrent();
    if (is_dense) {
      // Online, the update comes after the next sample has overwritten the outputs.
      w.sources = job_.learns_online() ? arena_.take_matrix<T>(1, inputs) : source.outputs;
      w.deltas = layer.deltas;
      w.reads_in_place = layer.number == 1 && reads_in_place();
      if (w.reads_in_place) w.sources = as_matrix<T>(job_.samples.inputs);
    } else if (is_recurrent && learns_) {
      w.sources = arena_.take_matrix<T>(rows_at(source.level), inputs);
      w.deltas = arena_.take_matrix<T>(rows_at(source.level), outputs);
    }
    const bool is_sparse = job_.samples.is_sparse() && flat_offset_ == 0;
    const bool rounds = job_.training.bfloat16 && outputs > 1 && !is_sparse;
    if (rounds) add_rounded_copies(w);
    const bool goes_back = is_recurrent || flat_offset_ > 0 || (is_dense && outputs == 1);
    if (learns_ && goes_back && !job_.learns_online()) {
      const Size rows = rounds ? ceil_div(outputs, 2) : outputs;
      const Size columns = is_recurrent && flat_offset_ == 0 ? layer.width : inputs;
      w.transposed = {arena_.take<T>(rows * padded<T>(columns)), rows, columns};
    }
    if (!measuring_) {
      T* const flat = job_.parameters + flat_offset_;
      w.values = packs_ ? Panels<T>{model_.values + packed_offset_, shape.rows(), outputs}
                        : Panels<T>{flat, shape.rows(), outputs, outputs};
      // The caller's single column is its own transpose.
      if (!learns_ && outputs == 1) w.transposed = {flat, 1, inputs};
      *weights = w;
      if (packs_) add_patches(*weights);
    }
    flat_offset_ += shape.size();
    packed_offset_ += shape.rows() * padded<T>(outputs);
    return weights;
  }

  void add_rounded_copies(Weights<T>& weights) {
    const Size depth = ceil_div(weights.inputs, 2);
    weights.rounded_values = {arena_.take<T>(depth * padded<T>(weights.outputs)), depth,
                              weights.outputs};
    weights.rounded_sources = take_rounded_rows(weights.inputs);
    weights.rounded_deltas = take_rounded_rows(weights.outputs);
  }

  RoundedRows<T> take_rounded_rows(Size columns) {
    return {arena_.take_matrix<T>(model_.chunk_rows, ceil_div(columns, 2)),
            arena_.take_matrix<T>(ceil_div(model_.chunk_rows, 2), columns)};
  }

  // It pays if the first layer's weights far outnumber its outputs, and its panels divide evenly.
  bool shares_columns() const {
    if (job_.threads == 1 || job_.task != Task::train || keeps_gradient()) return false;
    const LayerSpec& first = job_.architecture.layers[1];
    return first.kind == LayerKind::dense && job_.architecture.inputs() >= 2 * model_.chunk_rows &&
           ceil_div(first.width, panel_width<T>) % job_.threads == 0;
  }

  void add_private_inputs() {
    const Size inputs = job_.architecture.inputs();
    model_.private_inputs = arena_.take<PrivateInputs<T>>(job_.threads);
    for (Size rank = 0; rank < job_.threads; ++rank) {
      const PrivateInputs<T> own{
          arena_.take_matrix<T>(reads_in_place() ? 0 : model_.chunk_rows, inputs),
          job_.training.bfloat16 ? take_rounded_rows(inputs) : RoundedRows<T>{}};
      if (!measuring_) model_.private_inputs[rank] = own;
    }
  }

  void add_patches(const Weights<T>& weights) {
    // An update costs about as much as the gradient of 16 samples.
    const Size work_per_weight = 16 + (weights.sources.data ? rows_at(weights.level) : 0);
    Size offset = weights.packed_offset;
    for (Size column = 0; column < weights.outputs; column += panel_width<T>) {
      const Size width = weights.values.width(column);
      for (Size row = 0; row < weights.values.rows;) {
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
    const Architecture& net = job_.architecture;
    const Size rows = rows_at(net.layers[net.layer_count - 1].level);
    model_.targets = arena_.take_matrix<T>(rows, net.outputs());
    model_.row_scales = arena_.take<T>(rows);
    model_.row_losses = arena_.take<T>(rows);
  }

  const NetworkJob<T>& job_;
  Arena arena_;
  const bool measuring_, learns_, packs_;
  Model<T> model_{};
  Size flat_offset_ = 0, packed_offset_ = 0, state_offset_ = 0;
};

}  // namespace pybp::PYBP_ISA
