// Encoding, as a program of XORs on slots. A slot is a word that holds one bit of many frames.
#pragma once

#include <cstdint>

#include "core/kernel_table.hpp"

namespace pybp {

// Written by pybp/ldpc/_encoder.py. `steps` is a stream of two kinds of instruction:
//   target, count, source...    slot[target] = XOR of the `count` sources
//   target, -length, source     slot[target + i] ^= slot[source + i], for i < length (8 or more)
// The dense product runs between steps[0, dense_at) and the rest.
struct EncoderProgram {
  const int32_t* steps;
  Size step_words, dense_at;

  // slot[solution_slot + i] ^= slot[residual_slot + 8 g + b] where dense[g][i] has bit b.
  const uint8_t* dense;
  Size dense_groups, gap, residual_slot, solution_slot;

  Size slots;
  Size message_slot, k;
  Size sent_slot, n;
};

struct EncoderKernels {
  // Encodes 64 frames. Reads slot[message_slot, +k), and overwrites every other slot: the bits
  // sent start at sent_slot, and the columns of H at 0.
  void (*encode_slots)(const EncoderProgram& program, uint64_t* slot);

  // Writes bit f of `count` words, as bytes 0 and 1, to row f of `rows` (frames <= 64, count).
  void (*slots_to_rows)(const uint64_t* slot, Size count, uint8_t* rows, Size frames);

  // messages (frames, k) to words (frames, n), with `program.slots` words of scratch. Returns
  // whether every message byte was 0 or 1.
  bool (*encode_rows)(const EncoderProgram& program, const uint8_t* messages, uint8_t* words,
                      Size frames, uint64_t* scratch);
};

PYBP_KERNEL_TABLE(EncoderKernels);

}  // namespace pybp
