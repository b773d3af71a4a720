// Channels, which turn the bits sent into LLRs.
#pragma once

#include <cstdint>

#include "core/kernel_table.hpp"
#include "core/random_stream.hpp"

namespace pybp {

enum class ChannelKind { awgn, rayleigh, symmetric, erasure };

// Written by pybp/ldpc/channels.py.
struct Channel {
  ChannelKind kind;
  RandomKey key;

  // AWGN and Rayleigh: 1, 2, 4, 6 or 8 bits; the noise on each axis, whose levels are 1, -1, 3...
  int bits_per_symbol;
  float sigma;

  // Binary channels: a bit is flipped or erased if its 31 random bits are at most `last_hit`.
  int32_t last_hit;
  float magnitude;
};

struct ChannelKernels {
  // Sends n bytes of 0 and 1 with the noise of frame number `frame`.
  void (*transmit)(const Channel& channel, uint64_t frame, const uint8_t* bits, Size n, float* llr);
};

PYBP_KERNEL_TABLE(ChannelKernels);

}  // namespace pybp
