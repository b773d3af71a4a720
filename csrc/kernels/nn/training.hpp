// The loop over epochs and batches.
#pragma once

#include <ctime>

#include "kernels/nn/crew.hpp"
#include "kernels/nn/layout.hpp"
#include "kernels/nn/online.hpp"

namespace pybp::PYBP_ISA {

// The leader's part: it shuffles, keeps the books and decides when to stop.
template <class T>
class Trainer {
 public:
  Trainer(Model<T>& model, Worker& leader, Outcome& outcome)
      : model_(model),
        job_(*model.job),
        training_(job_.training),
        leader_(leader),
        outcome_(outcome),
        crew_(model, leader),
        online_(model),
        counters_(*training_.counters),
        deadline_(now() + training_.seconds) {}

  Counters run() {
    if (job_.learns_online())
      run_epochs<true>();
    else
      run_epochs<false>();
    return counters_;
  }

 private:
  // Multiply-adds between two looks at the clock: about a millisecond's worth, or less.
  static constexpr Size work_between_polls = Size{1} << 21;

  static double now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
  }

  template <bool online>
  PYBP_NOINLINE void run_epochs() {
    const Samples<T>& samples = job_.samples;
    const Size batches = ceil_div(samples.count, training_.batch_size);
    const int64_t* const order = training_.shuffle ? model_.shuffled_rows : samples.rows;
    for (Size epoch = 0; epoch < training_.epochs; ++epoch) {
      const uint64_t key = derive_key(job_.objective.seed, job_.objective.epoch + epoch);
      if (training_.shuffle && !shuffle_rows(derive_key(key, 0))) return;

      const double* const rates = training_.rates + epoch * training_.rates_per_epoch;
      double loss_sum = 0;
      const int64_t updates_before = counters_.updates;
      Size batch = 0, rows_done = 0;
      if (online) online_.start();
      for (; batch < batches && !stop_; ++batch) {
        const Size rows = smaller(training_.batch_size, samples.count - rows_done);
        Chunk chunk{{order, rows_done, samples.count}, rows, key};
        if (!online && model_.updates_each_window) {
          chunk.windows = count_windows(model_, chunk.selection, {0, rows});
        }
        const Size part =
            training_.rates_per_epoch > 1 ? batch * training_.rates_per_epoch / batches : 0;
        while (learn<online>(chunk, rates[part], epoch, loss_sum)) {
          if (++chunk.window >= chunk.windows || stop_) break;
        }
        if (chunk.window == 0) break;
        rows_done += rows;
      }

      if (online) {
        const double penalty = online_.finish();
        loss_sum += penalty;
        watch(penalty, 0);
      }
      if (batch > 0) {
        close_books(epoch, batch, counters_.updates - updates_before, loss_sum / rows_done);
      }
      if (stop_) return;
    }
  }

  // Returns false if the job was interrupted instead.
  bool shuffle_rows(uint64_t key) {
    constexpr Size piece = Size{1} << 18;
    const Samples<T>& samples = job_.samples;
    for (Size first = 0; first < samples.count; first += piece) {
      if (first > 0 && leader_.interrupted()) return false;
      shuffle(samples.rows, first, smaller(first + piece, samples.count), key,
              model_.shuffled_rows);
    }
    return true;
  }

  // Makes one update, or returns false if the job was interrupted instead.
  template <bool online>
  PYBP_INLINE bool learn(const Chunk& batch, double rate, Size epoch, double& loss_sum) {
    const Update<T> update(training_.rule, rate, counters_.updates + 1);
    if (!online && !crew_.learn(batch, update)) {
      stop_ = true;
      return false;
    }
    ++counters_.updates;
    const double loss = online ? online_.learn(batch, update) : crew_.last_loss();
    loss_sum += loss * static_cast<double>(batch.rows);
    if (!online && training_.gradient_norms) add_gradient_norms(epoch);
    watch(loss, batch.rows);
    return true;
  }

  PYBP_INLINE void watch(double loss, Size rows) {
    if (!__builtin_isfinite(loss)) {
      outcome_.finite = false;
      stop_ = true;
    }
    work_since_poll_ += rows * work_per_sample_;
    if (work_since_poll_ < work_between_polls) return;
    work_since_poll_ = 0;
    if (leader_.interrupted() || now() >= deadline_) stop_ = true;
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

  void close_books(Size epoch, Size batches, Size updates, double loss) {
    ++counters_.epochs;
    outcome_.epoch = epoch;
    outcome_.batch = batches - 1;
    training_.losses[epoch] = loss;
    if (!training_.gradient_norms) return;
    for (Size layer = 0; layer < job_.architecture.layer_count; ++layer) {
      gradient_norms(epoch)[layer] /= static_cast<double>(updates);
    }
  }

  Model<T>& model_;
  const NetworkJob<T>& job_;
  const Training<T>& training_;
  Worker& leader_;
  Outcome& outcome_;
  Crew<T> crew_;
  OnlineLearner<T> online_;
  Counters counters_;
  const double deadline_;
  const Size work_per_sample_ = smaller(job_.work_per_sample() + 1000, work_between_polls);
  Size work_since_poll_ = 0;
  bool stop_ = false;
};

// Whether all that has been learnt is finite. Every worker gets the same answer.
template <class T>
bool stayed_finite(const Model<T>& model, PatchSpan<T> own, Worker& worker) {
  for (Patch<T>& patch : own) {
    for (const T* const array : {model.values, model.moments[0], model.moments[1]}) {
      if (array && !all_finite(array + patch.offset, patch.size())) patch.finite = false;
    }
  }
  worker.wait();
  for (const Patch<T>& patch : all_patches(model)) {
    if (!patch.finite) return false;
  }
  return true;
}

template <class T>
void train(Model<T>& model, Worker& worker, Outcome& outcome) {
  const NetworkJob<T>& job = *model.job;
  const PatchSpan<T> own = share_of_patches(model, worker);
  if (!load_parameters(model, own, worker)) return;

  Counters counters{};
  if (worker.rank == 0)
    counters = Trainer<T>(model, worker, outcome).run();
  else
    follow_orders(model, worker);

  if (!outcome.finite) return;
  if (!stayed_finite(model, own, worker)) {
    if (worker.rank == 0) outcome.finite = false;
    return;
  }
  in_flat_order(own, [&](const Patch<T>& patch) {
    unpack(patch, model.values, job.parameters);
    for (int i = 0; i < job.training.rule.moment_count(); ++i) {
      unpack(patch, model.moments[i], job.flat_moment(i));
    }
    return true;
  });
  if (worker.rank == 0) *job.training.counters = counters;
}

}  // namespace pybp::PYBP_ISA
