// Iterations of the rules that pass bits, for the frame layout. A posterior's sign is its decision.
// A bit whose LLR is infinite never changes.
#pragma once

#include "kernels/ldpc/beliefs.hpp"
#include "kernels/ldpc/decoder_memory.hpp"

namespace pybp::PYBP_ISA {

// Calls visit(offsets, degree) for each check.
template <class Visit>
PYBP_INLINE void for_each_check(const Steps& checks, Visit visit) {
  const int32_t* offsets = checks.operands;
  for (const GraphTask task : checks.tasks) {
    for (int row = 0; row < task.count; ++row, offsets += task.degree) visit(offsets, task.degree);
  }
}

template <class T>
PYBP_INLINE Mask<T> is_certain(Vec<T> llr) {
  return abs(llr) >= Llrs<T>::certain;
}

// Each check votes for a flip of its bits if it fails, and against one if it holds. The plain rule
// flips every bit with the top score. The weighted rule gives each vote the weight of the check's
// least reliable bit, and flips only the first such bit.
template <class T, bool weighted>
void flip_bits(const DecodeJob& job, const DecoderMemory<T>& memory, uint64_t /*fresh*/) {
  using V = Vec<T>;
  T* const llrs = memory.posteriors;
  T* const scores = memory.previous;
  const Size end = job.map.columns * lanes<T>;
  const V never(-std::numeric_limits<T>::infinity());
  // A bit that is in no check must not win by having no votes against it.
  for (Size at = 0; at < end; at += lanes<T>) store(scores + at, never);
  for_each_check(job.program.checks, [&](const int32_t* offsets, int degree) {
    for (int i = 0; i < degree; ++i)
      store(scores + offsets[i], select(is_certain(load(llrs + offsets[i])), never, V(0)));
  });

  V failed(0);
  for_each_check(job.program.checks, [&](const int32_t* offsets, int degree) {
    V parity(0), weight(weighted ? Llrs<T>::largest_message : 1);
    for (int i = 0; i < degree; ++i) {
      parity ^= load(llrs + offsets[i]);
      if (weighted) weight = min(weight, abs(load(llrs + offsets[i])));
    }
    failed |= parity;
    const V against = with_sign_of(weight, parity);
    for (int i = 0; i < degree; ++i)
      store(scores + offsets[i], load(scores + offsets[i]) - against);
  });

  V top(std::numeric_limits<T>::lowest());
  for (Size at = 0; at < end; at += lanes<T>) top = max(top, load(scores + at));
  Mask<T> searching = has_sign(failed);
  for (Size at = 0; at < end; at += lanes<T>) {
    const Mask<T> flip = searching & (load(scores + at) == top);
    store(llrs + at, load(llrs + at) ^ select(flip, V(T(-0.0)), V(0)));
    if (weighted) searching = searching ^ flip;
  }
}

// Gallager's algorithms. Checks send votes of +1 or -1. A bit sends its received value unless its
// other checks all disagree (A), or outvote it, with the channel as one voter (B). The decision is
// the majority of all its checks. The channel settles ties.
template <class T, bool unanimous>
void pass_votes(const DecodeJob& job, const DecoderMemory<T>& memory, uint64_t fresh_lanes) {
  using V = Vec<T>;
  const Mask<T> fresh = Mask<T>::from_mask(fresh_lanes);
  T* const decisions = memory.posteriors;  // the votes, plus a half for the received value
  T* const received = memory.previous;     // +-1/2, or certain
  T* const tallies = received + memory.posterior_count;  // the votes, plus the channel's weight
  T* const degrees = tallies + memory.posterior_count;
  const Size end = job.map.columns * lanes<T>;
  for (Size at = 0; at < end; at += lanes<T>) {
    const V llr = load(decisions + at);
    const V bit = select(fresh, select(is_certain(llr), llr, with_sign_of(V(T(0.5)), llr)),
                         load(received + at));
    const V others = max(load(degrees + at) - T(1), V(1));
    const V needed = unanimous ? others : min(others, V(2));
    store(tallies + at, select(fresh, bit, llr + bit * (T(2) * (needed - T(1)))));
    store(received + at, bit);
    store(decisions + at, bit);
    store(degrees + at, V(0));
  }

  T* votes = memory.messages;
  for_each_check(job.program.checks, [&](const int32_t* offsets, int degree) {
    V parity(0);
    for (int i = 0; i < degree; ++i) {
      parity ^= memory.scratch[i] =
          load(tallies + offsets[i]) - select(fresh, V(0), load(votes + i * lanes<T>));
    }
    for (int i = 0; i < degree; ++i, votes += lanes<T>) {
      const V vote = with_sign_of(V(1), parity ^ memory.scratch[i]);
      store(votes, vote);
      store(decisions + offsets[i], load(decisions + offsets[i]) + vote);
      store(degrees + offsets[i], load(degrees + offsets[i]) + T(1));
    }
  });
}

}  // namespace pybp::PYBP_ISA
