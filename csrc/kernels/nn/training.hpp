// The loop over epochs and batches.
#pragma once

#include <ctime>

#include "kernels/nn/batch.hpp"
#include "kernels/nn/layout.hpp"
#include "kernels/nn/online.hpp"

namespace pybp::PYBP_ISA {

// One worker's part in it. Rank 0 also shuffles, keeps the books and decides when to stop.
template <class T>
class Trainer {
 public:
  Trainer(Model<T>& model, Worker& worker, Outcome& outcome)
      : model_(model),
        job_(*model.job),
        training_(job_.training),
        worker_(worker),
        outcome_(outcome),
        runner_(model, worker),
        counters_(*training_.counters),
        deadline_(now() + training_.seconds) {}

  void run() {
    load_parameters(model_, runner_.patches());
    for (const Patch<T>& patch : runner_.patches()) {
      for (int i = 0; i < moment_count(); ++i) pack(patch, flat_moment(i), model_.moments[i]);
    }
    if (learns_online(job_))
      run_epochs<true>();
    else
      run_epochs<false>();
    write_back();
  }

 private:
  // Multiply-adds between two looks at the clock: about a millisecond's worth, or less.
  static constexpr Size work_between_polls = Size{1} << 21;

  static double now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
  }

  int moment_count() const { return training_.rule.moment_count(); }
  T* flat_moment(int i) const { return training_.moments + i * job_.architecture.parameter_count; }

  template <bool online>
  PYBP_NOINLINE void run_epochs() {
    const Samples<T>& samples = job_.samples;
    const Size batches = ceil_div(samples.count, training_.batch_size);
    const int64_t* const order = training_.shuffle ? model_.shuffled_rows : samples.rows;
    for (Size epoch = 0; epoch < training_.epochs; ++epoch) {
      const uint64_t key = derive_key(job_.objective.seed, job_.objective.epoch + epoch);
      if (training_.shuffle && worker_.rank == 0) {
        shuffle(samples.rows, samples.count, derive_key(key, 0), model_.shuffled_rows);
      }
      if (!online) worker_.wait();

      const double* const rates = training_.rates + epoch * training_.rates_per_epoch;
      double loss_sum = 0;
      Size batch = 0, rows_done = 0;
      for (; batch < batches; ++batch) {
        const Size rows = smaller(training_.batch_size, samples.count - rows_done);
        const Chunk chunk{{order, rows_done, samples.count}, rows, key};
        const Size part =
            training_.rates_per_epoch > 1 ? batch * training_.rates_per_epoch / batches : 0;
        const Update<T> update(training_.rule, rates[part], counters_.updates + 1);
        if (online ? model_.stop : !runner_.learn(chunk, update)) break;
        ++counters_.updates;
        rows_done += rows;
        if (worker_.rank != 0) continue;
        const double loss = online ? learn_online(model_, chunk, update) : runner_.loss();
        loss_sum += loss * static_cast<double>(rows);
        if (!online && training_.gradient_norms) add_gradient_norms(epoch);
        watch(loss, rows);
      }

      if (batch > 0) ++counters_.epochs;
      if (batch > 0 && worker_.rank == 0) close_books(epoch, batch, loss_sum / rows_done);
      if (batch < batches) return;
    }
  }

  // The others see `stop` after the next batch's first barrier.
  PYBP_INLINE void watch(double loss, Size rows) {
    if (!__builtin_isfinite(loss)) {
      outcome_.finite = false;
      model_.stop = true;
    }
    work_since_poll_ += rows * (job_.architecture.parameter_count + 1000);
    if (work_since_poll_ < work_between_polls) return;
    work_since_poll_ = 0;
    if (worker_.interrupted() || now() >= deadline_) model_.stop = true;
  }

  double* gradient_norms(Size epoch) const {
    return training_.gradient_norms + epoch * job_.architecture.layer_count;
  }

  void add_gradient_norms(Size epoch) {
    const PatchSpan<T> patches = all_patches(model_);
    double squares = 0;
    for (const Patch<T>& patch : patches) {
      squares += patch.gradient_squares;
      const Size layer = patch.weights->layer;
      if (&patch + 1 == patches.last || (&patch + 1)->weights->layer != layer) {
        gradient_norms(epoch)[layer] += __builtin_sqrt(squares);
        squares = 0;
      }
    }
  }

  void close_books(Size epoch, Size batches, double loss) {
    outcome_.epoch = epoch;
    outcome_.batch = batches - 1;
    training_.losses[epoch] = loss;
    if (!training_.gradient_norms) return;
    for (Size layer = 0; layer < job_.architecture.layer_count; ++layer) {
      gradient_norms(epoch)[layer] /= static_cast<double>(batches);
    }
  }

  void write_back() {
    for (Patch<T>& patch : runner_.patches()) {
      patch.finite = all_finite(model_.values + patch.offset, patch.size());
      for (int i = 0; i < moment_count(); ++i) {
        patch.finite &= all_finite(model_.moments[i] + patch.offset, patch.size());
      }
    }
    worker_.wait();
    if (worker_.rank == 0) {
      for (const Patch<T>& patch : all_patches(model_)) outcome_.finite &= patch.finite;
    }
    worker_.wait();
    if (!outcome_.finite) return;
    for (const Patch<T>& patch : runner_.patches()) {
      unpack(patch, model_.values, job_.parameters);
      for (int i = 0; i < moment_count(); ++i) unpack(patch, model_.moments[i], flat_moment(i));
    }
    if (worker_.rank == 0) *training_.counters = counters_;
  }

  Model<T>& model_;
  const NetworkJob<T>& job_;
  const Training<T>& training_;
  Worker& worker_;
  Outcome& outcome_;
  BatchRunner<T> runner_;
  Counters counters_;
  const double deadline_;
  Size work_since_poll_ = 0;
};

}  // namespace pybp::PYBP_ISA
