// Threefry-4x32 with 13 rounds, one more than it needs to pass BigCrush (Salmon, Moraes, Dror and
// Shaw, "Parallel random numbers: as easy as 1, 2, 3", 2011).
#pragma once

#include "core/random_stream.hpp"
#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

using Words = Vec<uint32_t>;

// A stream comes in blocks, the same on every instruction set: four rows of 16 words, with the
// output for counter (16 block + c, frame, purpose) in column c.
constexpr Size random_row = 16;
constexpr Size random_block = 4 * random_row;

template <int ways, int round = 0>
PYBP_INLINE void threefry_rounds(const uint32_t (&key)[5], Words (&x)[ways][4]) {
  constexpr int rotations[8][2] = {{10, 26}, {11, 21}, {13, 27}, {23, 5},
                                   {6, 20},  {17, 11}, {25, 10}, {18, 20}};
  constexpr int a = round % 2 == 0 ? 1 : 3, b = 4 - a, step = round / 4;
  PYBP_UNROLL
  for (Words* word : x) {
    if constexpr (round % 4 == 0) {
      PYBP_UNROLL
      for (int i = 0; i < 4; ++i) word[i] += key[(step + i) % 5] + (i == 3 ? step : 0);
    }
    word[0] += word[a];
    word[2] += word[b];
    word[a] = rotl<rotations[round % 8][0]>(word[a]) ^ word[0];
    word[b] = rotl<rotations[round % 8][1]>(word[b]) ^ word[2];
  }
  if constexpr (round < 12) threefry_rounds<ways, round + 1>(key, x);
}

// Writes the bits of `blocks` blocks of the stream, from block `first` on.
template <class T>
PYBP_NOINLINE void random_bits(const RandomStream& stream, Size first, Size blocks, T* out) {
  const uint32_t* const k = stream.key.words;
  const uint32_t key[5] = {k[0], k[1], k[2], k[3], 0x1BD11BDA ^ k[0] ^ k[1] ^ k[2] ^ k[3]};
  const Words start = lane_numbers<uint32_t>() + static_cast<uint32_t>(first * random_row);
  const Words low(static_cast<uint32_t>(stream.frame));
  const Words high(static_cast<uint32_t>(stream.frame >> 32U));
  const Words purpose(static_cast<uint32_t>(stream.purpose));
  constexpr size_t words_each = lanes<uint32_t> / lanes<T>;
  size_t column = 0;
  const auto draw = [&](auto constant) PYBP_LAMBDA_INLINE {
    constexpr int ways = decltype(constant)::value;
    while (column + ways * lanes<uint32_t> <= size_t(blocks * random_row)) {
      Words x[ways][4];
      PYBP_UNROLL
      for (int way = 0; way < ways; ++way) {
        x[way][0] = start + static_cast<uint32_t>(column + way * lanes<uint32_t>);
        x[way][1] = low, x[way][2] = high, x[way][3] = purpose;
      }
      threefry_rounds(key, x);
      PYBP_UNROLL
      for (const Words* word : x) {
        const size_t at = column / random_row * random_block + column % random_row;
        PYBP_UNROLL
        for (Size row = 0; row < 4; ++row) {
          store(out + (at + row * random_row) / words_each, bitwise_cast<T>(word[row]));
        }
        column += lanes<uint32_t>;
      }
    }
  };
  // One round waits for the last, so several counters go through together.
  draw(std::integral_constant<int, vector_registers / 8>());
  draw(std::integral_constant<int, 1>());
}

}  // namespace pybp::PYBP_ISA
