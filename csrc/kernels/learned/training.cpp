// Steps of training. The team shares out first the frames, and then the rows of weights.
#include "kernels/learned/unrolled.hpp"
#include "kernels/nn/optimizers.hpp"

namespace pybp::PYBP_ISA {
namespace {

// A row is one iteration's scales, or its offsets.
class Trainer {
 public:
  Trainer(const DecoderTraining& training, void* memory)
      : training_(training),
        rows_(2 * training.job.weights.iterations),
        stride_(training.job.weights.stride),
        shares_(smaller(ceil_div(training.batch_size, lanes<float>), most_shares)),
        shared_(static_cast<Shared*>(memory)) {}

  Size bytes() const {
    return Size{sizeof(Shared)} + (1 + shares_) * rows_ * stride_ * Size{sizeof(float)};
  }

  // The weights as the decoder reads them.
  float* table() const { return reinterpret_cast<float*>(shared_ + 1); }

  void lead(UnrolledDecoder& decoder, Worker& worker) const {
    for (Size row = 0; row < rows_; ++row) spread(row);
    for (Size step = 0; step < training_.steps; ++step) {
      if (worker.team_size > 1 && training_.pacer->use_team(training_.batch_size)) {
        shared_->step = step;
        if (worker.wait() || !take_step(decoder, step, worker, worker.team_size)) return;
      } else if (!take_step(decoder, step, worker, 1)) {
        break;
      }
    }
    shared_->step = no_step;
    worker.wait();
  }

  void help(UnrolledDecoder& decoder, Worker& worker) const {
    while (!worker.wait() && shared_->step != no_step) {
      if (!take_step(decoder, shared_->step, worker, worker.team_size)) return;
    }
  }

 private:
  static constexpr Size no_step = -1;

  struct alignas(64) Shared {
    Size step;  // the one that the helpers are called to
    double losses[most_shares];
  };

  // Returns false, to all `members` alike, if interrupted. The step is then whole or not begun.
  bool take_step(UnrolledDecoder& decoder, Size step, Worker& worker, Size members) const {
    const auto meet = [&] { return !(members > 1 ? worker.wait() : worker.interrupted()); };
    for (Size share = worker.rank; share < shares_; share += members)
      take_share(decoder, training_.first_step + step, share, worker);
    if (!meet()) return false;

    const Update<float> update(training_.rule, training_.rates[step],
                               training_.first_step + step + 1);
    for (Size row = worker.rank; row < rows_; row += members) {
      if (!training_.learns[row % 2]) continue;
      collect(row);
      learn(row, update);
      spread(row);
    }
    if (worker.rank == 0) {
      double loss = 0;
      for (Size share = 0; share < shares_; ++share) loss += shared_->losses[share];
      training_.losses[step] = loss / terms();
    }
    return meet();
  }

  // A share's gradient by the table.
  float* sums(Size share) const { return table() + (1 + share) * rows_ * stride_; }

  // How many bits the loss is the mean of.
  double terms() const {
    const DecodeJob& job = training_.job;
    return double(training_.batch_size) * job.settings.max_iter *
           double(job.map.columns - job.map.shortened.count);
  }

  void take_share(UnrolledDecoder& decoder, Size step, Size share, Worker& worker) const {
    const Size batch = training_.batch_size;
    std::memset(sums(share), 0, rows_ * stride_ * sizeof(float));
    double loss = 0;
    for (Size i = share * lanes<float>; i < batch && !worker.interrupted();
         i += shares_ * lanes<float>) {
      loss += decoder.add_gradient(step * batch + i, smaller(batch - i, lanes<float>), sums(share),
                                   worker);
    }
    shared_->losses[share] = loss;
  }

  // Adds up the shares, and then the edges that have a weight in common.
  void collect(Size row) const {
    float* const total = sums(0) + row * stride_;
    const auto mean = static_cast<float>(1 / terms());
    for (Size i = 0; i < stride_; i += lanes<float>) {
      Floats sum = load(total + i);
      for (Size share = 1; share < shares_; ++share) sum += load(sums(share) + row * stride_ + i);
      store(total + i, sum * mean);
    }
    float* const gradient = training_.gradient + row * training_.count;
    const int32_t* const sources = training_.job.weights.sources;
    const Size edges = training_.job.program.message_vectors;
    std::memset(gradient, 0, training_.count * sizeof(float));
    for (Size edge = 0; edge < edges; ++edge) gradient[sources[edge]] += total[edge];
  }

  void learn(Size row, const Update<float>& update) const {
    const Size count = training_.count, first = row * count;
    update_run<float>(training_.rule.method, update,
                      {training_.values, training_.first_moment, training_.second_moment}, first,
                      count, training_.gradient + first);
    const float limit = training_.limits[row % 2];
    float* const values = training_.values + first;
    transform(values, count, [=](Floats value) { return clamp(value, 0.0F, limit); }, values);
  }

  void spread(Size row) const {
    const float* const values = training_.values + row * training_.count;
    const int32_t* const sources = training_.job.weights.sources;
    float* __restrict const to = table() + row * stride_;
    for (Size edge = 0; edge < stride_; ++edge) to[edge] = values[sources[edge]];
  }

  const DecoderTraining& training_;
  const Size rows_, stride_, shares_;
  Shared* const shared_;
};

Size team_bytes(const DecoderTraining& training) { return Trainer(training, nullptr).bytes(); }

Size member_bytes(const DecoderTraining& training) { return UnrolledDecoder::bytes(training.job); }

void run(const DecoderTraining& training, void* team_memory, void* own_memory, Worker& worker) {
  const Trainer trainer(training, team_memory);
  UnrolledDecoder decoder(training, trainer.table(), own_memory);
  if (worker.rank == 0)
    trainer.lead(decoder, worker);
  else
    trainer.help(decoder, worker);
}

constexpr DecoderTrainingKernels training_kernels{lanes<float>, team_bytes, member_bytes, run};

}  // namespace
}  // namespace pybp::PYBP_ISA

PYBP_EXPORT_KERNELS(DecoderTrainingKernels, training_kernels)
