// One batch on a team of threads.
//
// A chunk of rows has two phases, with a barrier after each. First the threads share out the rows,
// for the forward and backward passes. Then they share out the patches of weights, for the gradient
// and the update. One thread finds each number, always in the same way, so the results are the same
// for any number of threads.
#pragma once

#include "kernels/nn/column_share.hpp"
#include "kernels/nn/optimizers.hpp"
#include "kernels/nn/passes.hpp"
#include "kernels/nn/patches.hpp"
#include "kernels/nn/prefetching.hpp"
#include "kernels/nn/step_gradient.hpp"

namespace pybp::PYBP_ISA {

// The factors on the sum of a batch's weighted losses, and on half the sum of squared weights.
struct BatchScales {
  double data, l2;
};

template <class T>
PYBP_INLINE BatchScales batch_scales(const NetworkJob<T>& job, const Chunk& batch) {
  const Samples<T>& samples = job.samples;
  auto total = static_cast<double>(batch.rows);
  // Updates that each see one window share the penalty.
  const double l2 = batch.windows > 1 ? job.objective.l2 / batch.windows : job.objective.l2;
  if (!job.objective.per_batch) return {1 / (total * samples.mean_weight), l2};
  if (samples.weights) {
    total = 0;
    for (Size i = 0; i < batch.rows; ++i) total += samples.weights[batch.selection.row(i)];
  }
  if (total == 0) return {0, 0};
  return {1 / total, l2 / total};
}

// One worker's part in it.
template <class T>
class BatchRunner {
 public:
  BatchRunner(Model<T>& model, Worker& worker)
      : model_(model),
        job_(*model.job),
        worker_(worker),
        patches_(share_of_patches(model, worker)) {}

  PatchSpan<T> patches() const { return patches_; }

  // The last batch's loss, for rank 0.
  double loss() const {
    if (model_.saw_non_finite_input) return std::numeric_limits<double>::quiet_NaN();
    if (scales_.l2 == 0) return data_loss_;
    double squares = 0;
    for (const Patch<T>& patch : all_patches(model_)) squares += patch.weight_squares;
    return data_loss_ + scales_.l2 / 2 * squares;
  }

  // Finds the loss alone. Like the next two, returns false if the job was interrupted instead.
  bool evaluate(const Chunk& batch) {
    if (model_.depth() > 0) return for_each_window(batch, false);
    return for_each_chunk(batch, false, [](const Chunk&, bool, bool) {});
  }

  // Leaves the gradient in the model.
  bool differentiate(const Chunk& batch) {
    if (model_.depth() > 0) return for_each_window(batch, true);
    return accumulate(batch, [](const Patch<T>&) {});
  }

  PYBP_NOINLINE bool learn(const Chunk& batch, const Update<T>& update) {
    if (model_.gradient) return learn_by_stored_gradient(batch, update);
    if (ColumnShare<T>::applies(model_, worker_)) return learn_by_columns(batch, update);
    return for_each_chunk(batch, true, [&](const Chunk& chunk, bool, bool) {
      for (Patch<T>& patch : patches_) learn_patch(patch, *patch.weights, chunk, update);
    });
  }

 private:
  // Sums the gradient in the model, and calls finish(patch) as soon as a patch's is complete.
  template <class Use>
  PYBP_INLINE bool accumulate(const Chunk& batch, Use finish) {
    return for_each_chunk(batch, true, [&](const Chunk& chunk, bool first, bool last) {
      if (job_.samples.is_sparse()) add_sparse_gradient(model_, chunk, extent_of(patches_));
      for (Patch<T>& patch : patches_) {
        T* const gradient = model_.gradient + patch.offset;
        lookahead_.clear();
        if (!patch.is_sparse())
          find_gradient(patch, chunk.selection, {0, chunk.rows}, !first, gradient, lookahead_);
        if (!last) continue;
        complete_gradient(patch, gradient);
        finish(patch);
      }
    });
  }

  bool learn_by_stored_gradient(const Chunk& batch, const Update<T>& update) {
    T shrink = 1;
    const auto finish = [&](const Patch<T>& patch) {
      apply(patch, update, shrink, model_.gradient + patch.offset);
      clear_if_sparse(model_, patch);
    };
    if (job_.training.rule.clip_norm == 0 && model_.depth() == 0) return accumulate(batch, finish);
    if (!differentiate(batch)) return false;
    shrink = clipping_factor();
    for (const Patch<T>& patch : patches_) finish(patch);
    worker_.wait();
    return true;
  }

  // The usual case: a patch's gradient is used at once, and never leaves the L1 cache.
  PYBP_INLINE void learn_patch(Patch<T>& patch, const Weights<T>& weights, const Chunk& chunk,
                               const Update<T>& update) {
    alignas(cache_line) T gradient[patch_rows * panel_width<T>];
    Patch<T> with_sources = patch;
    with_sources.weights = &weights;
    look_to_update(model_, patch, lookahead_);
    find_gradient(with_sources, chunk.selection, {0, chunk.rows}, false, gradient, lookahead_);
    complete_gradient(patch, gradient);
    apply(patch, update, 1, gradient);
  }

  // For a batch of one chunk, with a further phase at the start.
  PYBP_NOINLINE bool learn_by_columns(Chunk chunk, const Update<T>& update) {
    const ColumnShare<T> columns(model_, worker_);
    scales_ = batch_scales(job_, chunk);
    data_loss_ = 0;
    chunk.lookahead = &lookahead_;
    columns.forward(chunk);
    worker_.wait();
    const Range rows = share_of_rows(chunk.rows, worker_);
    if (rows.size() > 0) {
      chunk.scratch_row = rows.begin;
      columns.activate_rows(rows);
      pass_through(chunk, {{rows}, {}, &worker_}, true, 2);
    }
    if (worker_.wait()) return false;
    if (worker_.rank == 0) add_losses(chunk.rows);
    for (Patch<T>& patch : columns.patches()) learn_patch(patch, columns.weights(), chunk, update);
    for (Patch<T>& patch : columns.later_patches())
      learn_patch(patch, *patch.weights, chunk, update);
    worker_.wait();
    return true;
  }

  template <class PatchPhase>
  PYBP_INLINE bool for_each_chunk(const Chunk& batch, bool with_deltas, PatchPhase patch_phase) {
    scales_ = batch_scales(job_, batch);
    data_loss_ = 0;
    for (Size done = 0; done < batch.rows; done += model_.chunk_rows) {
      Chunk chunk{batch.selection.from(done), smaller(model_.chunk_rows, batch.rows - done),
                  batch.epoch_key, &lookahead_};
      const Range rows = share_of_rows(chunk.rows, worker_);
      chunk.scratch_row = rows.begin;
      for (Size first = rows.begin; first < rows.end; first += block_rows_) {
        const Range block{first, smaller(first + block_rows_, rows.end)};
        const Size next = block.end < rows.end ? block.end : chunk.rows + rows.begin;
        look_to_inputs(model_, chunk.selection.from(next), rows.size(), model_.layers[1].width,
                       lookahead_);
        pass_through(chunk, {{block}, {}, &worker_}, with_deltas);
      }
      if (done > 0) worker_.interrupted();
      if (worker_.wait()) return false;
      if (worker_.rank == 0) add_losses(chunk.rows);
      patch_phase(chunk, done == 0, done + chunk.rows == batch.rows);
      worker_.wait();
    }
    return true;
  }

  // The same for sequences, whose chunks go through window by window.
  PYBP_NOINLINE bool for_each_window(const Chunk& batch, bool with_gradient) {
    scales_ = batch_scales(job_, batch);
    data_loss_ = 0;
    if (with_gradient) clear_gradient(model_, patches_);
    const bool just_one = batch.windows > 0;
    for (Size done = 0; done < batch.rows; done += model_.chunk_rows) {
      Chunk chunk{batch.selection.from(done),
                  smaller(model_.chunk_rows, batch.rows - done),
                  batch.epoch_key,
                  &lookahead_,
                  batch.window,
                  batch.windows};
      if (!just_one) chunk.windows = count_windows(model_, chunk.selection, {0, chunk.rows});
      const Matrix<T> state = model_.state.from(just_one ? done : 0);
      const Size end = just_one ? batch.window + 1 : chunk.windows;
      for (; chunk.window < end; ++chunk.window) {
        const Share<T> share = share_of_sequences(model_, chunk, state, worker_);
        if (share.rows[1].size() > 0) pass_through(chunk, share, with_gradient);
        worker_.interrupted();
        if (worker_.wait()) return false;
        if (share.has_outputs && worker_.rank == 0) add_losses(share.totals[model_.output().level]);
        if (share.has_outputs && with_gradient)
          add_step_gradient(model_, share, patches_, lookahead_);
        if (with_gradient && chunk.window + 1 == end && done + chunk.rows == batch.rows) {
          for (Patch<T>& patch : patches_) complete_gradient(patch, model_.gradient + patch.offset);
        }
        // An interruption leaves the gradient unfinished.
        if (worker_.wait()) return false;
      }
    }
    return true;
  }

  PYBP_INLINE void pass_through(const Chunk& chunk, const Share<T>& share, bool with_deltas,
                                Size first_layer = 0) {
    forward(model_, chunk, share, first_layer);
    if (!(with_deltas && share.has_outputs) && !inputs_are_finite(model_, share)) {
      __atomic_store_n(&model_.saw_non_finite_input, true, __ATOMIC_RELAXED);
    }
    if (!share.has_outputs) return;
    score_rows(model_, chunk, share, scales_.data);
    if (with_deltas) backward(model_, chunk, share);
  }

  void add_losses(Size rows) {
    Vec<T> sum(0);
    for (Size row = 0; row < rows; row += lanes<T>) {
      sum += load_first(model_.row_losses + row, smaller(lanes<T>, rows - row));
    }
    data_loss_ += reduce_add(sum) * job_.objective.reported_share;
  }

  PYBP_INLINE void complete_gradient(Patch<T>& patch, T* gradient) {
    if (scales_.l2 != 0 && !patch.is_bias()) {
      patch.weight_squares =
          add_l2<T>(scales_.l2, model_.values + patch.offset, patch.size(), gradient);
    }
    if (job_.training.rule.clip_norm > 0 || job_.training.gradient_norms) {
      patch.gradient_squares = sum_of_squares(gradient, patch.size());
    }
  }

  T clipping_factor() const {
    const double limit = job_.training.rule.clip_norm;
    if (limit == 0) return 1;
    double squares = 0;
    for (const Patch<T>& patch : all_patches(model_)) squares += patch.gradient_squares;
    const double norm = __builtin_sqrt(squares);
    return norm > limit ? limit / norm : 1;
  }

  PYBP_INLINE void apply(const Patch<T>& patch, const Update<T>& update, T shrink, T* gradient) {
    const UpdateRule& rule = job_.training.rule;
    if (shrink != 1 || rule.clip_value > 0)
      clip<T>(shrink, rule.clip_value, patch.size(), gradient);
    update_run(rule.method, patch.is_bias() ? update.without_decay() : update,
               {model_.values, model_.moments[0], model_.moments[1]}, patch.offset, patch.size(),
               gradient);
    publish(model_, patch);
  }

  Model<T>& model_;
  const NetworkJob<T>& job_;
  Worker& worker_;
  const PatchSpan<T> patches_;
  const Size block_rows_ = rows_per_block(model_, job_.architecture.parameter_count);
  Lookahead lookahead_;
  BatchScales scales_{};
  double data_loss_ = 0;
};

}  // namespace pybp::PYBP_ISA
