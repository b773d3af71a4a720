// Divides a decoder's workspace.
#pragma once

#include "core/decoder.hpp"
#include "kernels/ldpc/decisions.hpp"

namespace pybp::PYBP_ISA {

// Bytes of upcoming frames that each row's update asks for. Frames that stop early need this many.
constexpr Size prefetched_per_row = 128;

template <class T>
struct DecoderMemory {
  // The float type of LLRs on their way in and out.
  using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;

  Size bytes = 0;
  Size posterior_count;
  Size row_stride;

  T* posteriors;
  // Arrays like the posteriors: the last iteration's for flooding, two more for hard decisions.
  T* previous;
  T* messages;
  Vec<T>* scratch;
  // A frame to a row, on its way into a lane or out of it.
  T* rows;
  // The frame layout's packed decisions: in lanes, and then a frame to a row.
  T* packed;
  T* packed_rows;
  // One frame, in the middle of conversion.
  Real* reals;
  Real* spare_reals;
  uint8_t* bits;
  uint8_t* spare_bits;
  // For each lane: what an LLR of 1 has become, and the rule's offset in those units.
  float scales[lanes<T>] = {};
  T offsets[lanes<T>] = {};
  // Counted from 0. It holds for all lanes only where weights differ by iteration.
  Size iteration = 0;
  // The iteration prefetches this, a little with each row. A burst of prefetches would be dropped.
  ByteRange upcoming;

  // A null workspace only counts the bytes.
  DecoderMemory(const DecodeJob& job, void* workspace)
      : posterior_count(round_up(job.program.posterior_count, lanes<T>)),
        // An odd number of cache lines, so that the rows fall into different cache sets.
        row_stride((ceil_div(job.map.columns * Size{sizeof(T)}, 64) | 1) * 64 / Size{sizeof(T)}),
        base_(static_cast<char*>(workspace)) {
    const Program& program = job.program;
    const Size copies = on_hard_decisions(job.settings.rule.rule) ? 3
                        : job.settings.flooding                   ? 1
                                                                  : 0;
    const Size frame = round_up(larger(job.map.columns, job.map.bits_sent), packed_tile);
    const bool by_frames = program.layout == Layout::frames;
    posteriors = take<T>(posterior_count);
    previous = take<T>(copies * posterior_count);
    messages = take<T>(program.message_vectors * lanes<T>);
    scratch = take<Vec<T>>(scratch_per_edge * program.max_degree);
    rows = take<T>(by_frames ? row_stride * lanes<T> : row_stride + lanes<T>);
    packed = take<T>(by_frames ? packed_columns(job.map.columns) * lanes<T> : 0);
    packed_rows = take<T>(by_frames ? packed_columns(job.map.columns) * lanes<T> : 0);
    reals = take<Real>(frame);
    spare_reals = take<Real>(frame);
    bits = take<uint8_t>(frame + lanes<T>);
    spare_bits = take<uint8_t>(frame);
  }

 private:
  template <class Item>
  Item* take(Size count) {
    Item* const start = base_ == nullptr ? nullptr : reinterpret_cast<Item*>(base_ + bytes);
    bytes += round_up(count * Size{sizeof(Item)}, 64);
    return start;
  }

  char* base_;
};

// Runs one iteration. The lanes set in `fresh` have new posteriors, and their messages are stale.
template <class T>
using Iteration = void (*)(const DecodeJob& job, const DecoderMemory<T>& memory, uint64_t fresh);

}  // namespace pybp::PYBP_ISA
