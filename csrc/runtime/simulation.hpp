// Runs a batch of frames through source, encoder, channel and decoder, and counts their errors.
#pragma once

#include <cstdint>

#include "core/channel.hpp"
#include "core/encoder.hpp"
#include "runtime/decoder.hpp"

namespace pybp {

struct SimulationBatch {
  EncoderProgram encoder;
  const int32_t* message_positions;  // k of them, rising
  bool random_messages;
  Channel channel;

  uint64_t first;
  Size frames;
  // No more frames start once this many have failed, or this time has passed.
  Size error_limit;
  double seconds;

  // One for each frame.
  int32_t *bit_errors, *iterations, *converged;
};

// Returns how many frames were run: at least one, and always the first ones of the batch.
Size simulate(const Decoder& decoder, const SimulationBatch& batch, Size threads);

}  // namespace pybp
