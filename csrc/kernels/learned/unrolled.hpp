// A decoder unrolled over its iterations: the loss and its gradient for one vector of frames.
//
// The word sent is all zeros. Offsets are never negative, so the decoder treats all words alike.
#pragma once

#include "core/decoder_training.hpp"
#include "kernels/gaussian.hpp"
#include "kernels/ldpc/decoder.hpp"
#include "kernels/ldpc/edge_correction.hpp"
#include "kernels/learned/backward.hpp"
#include "kernels/logarithm.hpp"

namespace pybp::PYBP_ISA {

// The decoder's own correction, which also records every input.
struct RecordingCorrection : EdgeCorrection<float> {
  float* inputs;

  template <class Row>
  PYBP_INLINE Floats for_edge(Floats m, const Row& row, Size edge) const {
    float* const to = inputs + (row.at.messages - first_message) + edge * lanes<float>;
    __builtin_prefetch(to + 32 * lanes<float>, 1);
    store(to, row.incoming(row.recall(edge)));
    return EdgeCorrection::for_edge(m, row, edge);
  }
};

class UnrolledDecoder {
 public:
  // Reads the weights from `table`, at each call anew.
  UnrolledDecoder(const DecoderTraining& training, const float* table, void* workspace)
      : training_(training),
        job_(training.job),
        memory_(job_, workspace),
        ring_(reinterpret_cast<Floats*>(static_cast<char*>(workspace) + memory_.bytes)),
        tape_(reinterpret_cast<float*>(ring_ + ring_vectors(job_))) {
    job_.weights.values = table;

    // The padding after the last edge is summed too.
    std::memset(static_cast<void*>(ring_), 0, ring_vectors(job_) * sizeof(Floats));
  }

  static Size bytes(const DecodeJob& job) {
    const Size tape = job.settings.max_iter * (job.program.message_vectors + job.map.columns);
    return DecoderMemory<float>(job, nullptr).bytes +
           (ring_vectors(job) + tape) * Size{sizeof(Floats)};
  }

  // Returns the frames' cross-entropy, summed over iterations and bits, and adds its gradient to
  // `sums`, which is arranged like the table. Both are meaningless after an interruption.
  double add_gradient(uint64_t first_frame, Size frames, float* sums, Worker& worker) {
    const Mask<float> used = lane_numbers<float>() < float(frames);
    receive(first_frame, frames);
    double loss = 0;
    for (Size t = 0; t < job_.settings.max_iter && go_on(worker); ++t) loss += forward(t, used);
    std::memset(memory_.posteriors, 0, memory_.posterior_count * sizeof(float));
    if (job_.settings.flooding)
      std::memset(memory_.previous, 0, memory_.posterior_count * sizeof(float));
    std::memset(memory_.messages, 0, job_.program.message_vectors * sizeof(Floats));
    for (Size t = job_.settings.max_iter; t-- > 0 && go_on(worker);) backward(t, sums);
    return loss;
  }

 private:
  static Size ring_vectors(const DecodeJob& job) {
    return 2 * WeightGradients::places_for(job.program.max_degree);
  }

  bool go_on(Worker& worker) {
    return !patience_.interrupted(worker, job_.program.message_vectors + job_.map.columns);
  }

  // An iteration's part of the tape: the gradient of its loss by each posterior, then its inputs.
  float* slopes(Size t) const {
    return tape_ + t * (job_.map.columns + job_.program.message_vectors) * lanes<float>;
  }
  float* inputs(Size t) const { return slopes(t) + job_.map.columns * lanes<float>; }

  // BPSK in Gaussian noise. Spare lanes get frames too, so that they hold no NaN.
  void receive(uint64_t first_frame, Size frames) {
    const ColumnMap& map = job_.map;
    for (Size lane = 0; lane < lanes<float>; ++lane) {
      const uint64_t frame = first_frame + smaller(lane, frames - 1);
      // Multiples of the golden ratio spread any run of frames evenly over the range.
      const double place = double(uint32_t(frame) * 0x9E3779B9U) * 0x1p-32;
      const double decibels =
          training_.lowest_db + place * (training_.highest_db - training_.lowest_db);
      const double mean = 4 * __builtin_pow(10, decibels / 10);
      const Floats centre(static_cast<float>(mean)), spread(float(__builtin_sqrt(2 * mean)));

      float* const row = memory_.rows + lane * memory_.row_stride;
      float* const sent = map.sends_columns_in_order ? row : memory_.spare_reals;
      gaussians({training_.key, frame, Purpose::noise}, 0, ceil_div(map.bits_sent, random_block),
                memory_.reals);
      transform(
          sent, map.bits_sent, [=](Floats noise) { return fma(noise, spread, centre); },
          memory_.reals);
      to_columns(map, sent, row);
    }
    rows_to_lanes(memory_.rows, memory_.row_stride, map.columns, all_lanes<float>,
                  memory_.posteriors);
  }

  double forward(Size t, Mask<float> used) {
    memory_.iteration = t;
    const MinSum<float, RecordingCorrection> rule{{{job_.weights, memory_}, inputs(t)}};
    pass_messages_in<widest_trained_in_registers, Layout::frames>(rule, job_, memory_,
                                                                  t == 0 ? all_lanes<float> : 0);

    // A bit's loss is ln(1 + e^-|x|) + max(-x, 0). One logarithm serves a product of many terms.
    constexpr Size run = 64 * lanes<float>;
    const Size count = job_.map.columns * lanes<float>;
    const float* const posteriors = memory_.posteriors;
    float* const slope = slopes(t);
    Floats loss(0);
    for (Size begin = 0; begin < count; begin += run) {
      Floats product_less_one(0), wrong(0);
      for (Size i = begin; i < smaller(begin + run, count); i += lanes<float>) {
        __builtin_prefetch(slope + i + 32 * lanes<float>, 1);
        const Floats x = load(posteriors + i), e = exponential(-abs(x));
        product_less_one = fma(product_less_one, e + 1.0F, e);
        wrong += min(x, Floats(0));
        // Leaving out bits that are sure keeps the gradient finite beside certain messages.
        const Mask<float> counts = used & (x < 80.0F);
        store(slope + i, select(counts, select(x < 0.0F, Floats(1), e) / (-1.0F - e), Floats(0)));
      }
      loss += log_one_plus(product_less_one) - wrong;
    }
    return reduce_add(select(used, loss, Floats(0)));
  }

  // Flooding's copy hands over its gradient from the later iteration in the same pass.
  void add_slopes(Size t) const {
    const Size count = job_.map.columns * lanes<float>;
    float *const posteriors = memory_.posteriors, *const source = memory_.previous;
    const float* const slope = slopes(t);
    if (!job_.settings.flooding) return transform(posteriors, count, Add(), posteriors, slope);
    for (Size i = 0; i < count; i += lanes<float>) {
      store(posteriors + i, load(posteriors + i) + load(source + i) + load(slope + i));
      store(source + i, Floats(0));
    }
  }

  void backward(Size t, float* sums) {
    add_slopes(t);
    const Size stride = job_.weights.stride;
    const Size first_weight = smaller(t, job_.weights.iterations - 1) * 2 * stride;
    const BackwardCursor at{memory_.posteriors,
                            memory_.previous,
                            memory_.messages,
                            inputs(t),
                            static_cast<const float*>(job_.weights.values) + first_weight,
                            memory_.scratch,
                            {ring_, ring_vectors(job_) / 2 - 1, sums + first_weight, stride},
                            job_.program.iteration.operands + job_.program.message_vectors,
                            job_.program.message_vectors};
    if (job_.settings.flooding)
      Backward<true>::iterate(job_.program, at);
    else
      Backward<false>::iterate(job_.program, at);
  }

  const DecoderTraining& training_;
  DecodeJob job_;
  DecoderMemory<float> memory_;
  Floats* ring_;
  float* tape_;

  Patience patience_;
};

}  // namespace pybp::PYBP_ISA
