#include "core/encoder.hpp"

#include "kernels/ldpc/bit_slices.hpp"

namespace pybp::PYBP_ISA {
namespace {

// Loads and stores at any address, of a whole vector or of 8 bytes.
struct Wide {
  static constexpr Size width = lanes<uint8_t>;
  static PYBP_INLINE Bytes get(const uint8_t* from) { return load(from); }
  static PYBP_INLINE void put(uint8_t* to, Bytes value) { store(to, value); }
};
struct Narrow {
  static constexpr Size width = sizeof(uint64_t);
  static PYBP_INLINE uint64_t get(const uint8_t* from) {
    uint64_t value = 0;
    std::memcpy(&value, from, width);
    return value;
  }
  static PYBP_INLINE void put(uint8_t* to, uint64_t value) { std::memcpy(to, &value, width); }
};

// to[i] ^= from[i], for at least one Chunk of bytes. The last chunk overlaps its neighbour, which
// spares a scalar tail.
template <class Chunk>
PYBP_INLINE void xor_chunks(uint8_t* to, const uint8_t* from, Size bytes) {
  const Size end = bytes - Chunk::width;
  const auto last = Chunk::get(to + end) ^ Chunk::get(from + end);
  for (Size at = 0; at < end; at += Chunk::width) {
    Chunk::put(to + at, Chunk::get(to + at) ^ Chunk::get(from + at));
  }
  Chunk::put(to + end, last);
}

template <class Word>
void run_steps(const int32_t* step, const int32_t* end, Word* slot) {
  while (step < end) {
    Word* const target = slot + step[0];
    const Size count = step[1];
    if (count >= 0) {
      Word sum = 0;
      // The empty asm keeps the compiler from turning these few loads into a slow gather.
      for (Size i = 0; i < count; ++i) {
        sum ^= slot[step[2 + i]];
        asm("" : "+r"(sum));
      }
      *target = sum;
      step += 2 + count;
    } else {
      auto* const to = reinterpret_cast<uint8_t*>(target);
      const auto* const from = reinterpret_cast<const uint8_t*>(slot + step[2]);
      const Size bytes = -count * Size{sizeof(Word)};
      if (bytes >= Wide::width)
        xor_chunks<Wide>(to, from, bytes);
      else
        xor_chunks<Narrow>(to, from, bytes);
      step += 3;
    }
  }
}

// The method of four Russians: all 256 sums of 8 residuals, then one look-up per solution bit.
template <class Word>
void run_dense(const EncoderProgram& program, Word* slot) {
  const Size gap = program.gap;
  Word* const solution = slot + program.solution_slot;
  for (Size group = 0; group < program.dense_groups; ++group) {
    alignas(64) Word sums[256];
    sums[0] = 0;
    PYBP_UNROLL
    for (int bit = 0; bit < 8; ++bit) {
      const Word residual = slot[program.residual_slot + 8 * group + bit];
      for (int i = 0; i < 1 << bit; ++i) sums[(1 << bit) + i] = sums[i] ^ residual;
    }
    const uint8_t* const choice = program.dense + group * gap;
#pragma GCC unroll 4
    for (Size i = 0; i < gap; ++i) {
      Word sum = sums[choice[i]];
      asm("" : "+r"(sum));
      solution[i] ^= sum;
    }
  }
}

template <class Word>
void encode_slots(const EncoderProgram& program, Word* slot) {
  const Size message_end = program.message_slot + program.k;
  std::memset(slot, 0, program.message_slot * sizeof(Word));
  std::memset(slot + message_end, 0, (program.slots - message_end) * sizeof(Word));
  run_steps(program.steps, program.steps + program.dense_at, slot);
  run_dense(program, slot);
  run_steps(program.steps + program.dense_at, program.steps + program.step_words, slot);
}

bool encode_rows(const EncoderProgram& program, const uint8_t* messages, uint8_t* words,
                 Size frames, uint64_t* scratch) {
  const Size k = program.k, n = program.n;
  bool binary = true;
  Size done = 0;
  for (; frames - done > 16; done += 64) {
    const Size group = smaller<Size>(frames - done, 64);
    binary &= rows_to_slots(messages + done * k, group, k, scratch + program.message_slot);
    encode_slots(program, scratch);
    slots_to_rows(scratch + program.sent_slot, n, words + done * n, group);
  }
  // With a byte for a slot, a vector covers more of a circulant, and nothing is transposed.
  auto* const slot = reinterpret_cast<uint8_t*>(scratch);
  for (; done < frames; done += 8) {
    const Size group = smaller<Size>(frames - done, 8);
    binary &= rows_to_plane(messages + done * k, k, group, k, slot + program.message_slot);
    encode_slots(program, slot);
    plane_to_rows(slot + program.sent_slot, n, words + done * n, n, group);
  }
  return binary;
}

constexpr EncoderKernels table{encode_slots<uint64_t>, slots_to_rows, encode_rows};

}  // namespace
}  // namespace pybp::PYBP_ISA

PYBP_EXPORT_KERNELS(EncoderKernels, table)
