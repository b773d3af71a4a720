// A run of training steps for a decoder's weights. `Steps` in pybp/_decoder_records.py explains
// the fields that Python gives.
#pragma once

#include "core/decoder.hpp"
#include "core/pacer.hpp"
#include "core/random_stream.hpp"
#include "core/update_rule.hpp"
#include "core/worker.hpp"

namespace pybp {

struct DecoderTraining {
  DecodeJob job;  // float32, with a frame in each lane
  UpdateRule rule;
  RandomKey key{};
  double lowest_db = 0, highest_db = 0;
  Size batch_size = 1, first_step = 0, steps = 0;
  const double* rates = nullptr;

  // Each array is (job.weights.iterations, 2, count): scales, then offsets.
  Size count = 0;
  float *values = nullptr, *first_moment = nullptr, *second_moment = nullptr, *gradient = nullptr;
  bool learns[2] = {};
  float limits[2] = {};
  double* losses = nullptr;
  Pacer* pacer = nullptr;
};

// The frames of a batch are dealt, a vector at a time, to at most this many shares. Each sums its
// own gradient, so the result does not depend on which thread took it.
constexpr Size most_shares = 16;

struct DecoderTrainingKernels {
  Size lanes;
  Size (*team_bytes)(const DecoderTraining& training);
  Size (*member_bytes)(const DecoderTraining& training);
  // Every member calls this, with the team's memory and its own.
  void (*run)(const DecoderTraining& training, void* team_memory, void* own_memory, Worker& worker);
};

PYBP_KERNEL_TABLE(DecoderTrainingKernels);

}  // namespace pybp
