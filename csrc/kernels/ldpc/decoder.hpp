// Joins a rule, a schedule and a layout. A source file for each element type instantiates it.
#pragma once

#include "kernels/ldpc/circulant_layout.hpp"
#include "kernels/ldpc/frame_layout.hpp"
#include "kernels/ldpc/hard_decisions.hpp"
#include "kernels/ldpc/min_sum.hpp"
#include "kernels/ldpc/schedule.hpp"
#include "kernels/ldpc/sum_product.hpp"

namespace pybp::PYBP_ISA {

// The widest row that gets code of its own. It would gain little in float64 or for the rules that
// take logarithms, and it costs build time.
template <class T>
constexpr Size widest_in_registers = sizeof(T) == 8           ? 0
                                     : vector_registers == 32 ? 10
                                                              : 8;

template <Size widest_fixed, Layout layout, class CheckRule, class T>
void pass_messages_in(const CheckRule& rule, const DecodeJob& job, const DecoderMemory<T>& memory,
                      uint64_t fresh) {
  // Floats would gain too little from a first pass of their own to repay the build time.
  constexpr Pass first = std::is_integral_v<T> ? Pass::first : Pass::layered;
  // Only the frame layout fills some lanes and not others.
  constexpr Pass refilled = layout == Layout::frames ? Pass::layered : Pass::settled;
  const auto iterate =
      job.settings.flooding   ? Schedule<CheckRule, layout, Pass::flooding, widest_fixed>::iterate
      : fresh == all_lanes<T> ? Schedule<CheckRule, layout, first, widest_fixed>::iterate
      : fresh == 0            ? Schedule<CheckRule, layout, Pass::settled, widest_fixed>::iterate
                              : Schedule<CheckRule, layout, refilled, widest_fixed>::iterate;
  iterate(rule, job.program, memory, fresh);
}

template <Size widest_fixed, class CheckRule, class T>
void pass_messages(const CheckRule& rule, const DecodeJob& job, const DecoderMemory<T>& memory,
                   uint64_t fresh) {
  if (job.program.layout == Layout::frames)
    pass_messages_in<widest_fixed, Layout::frames>(rule, job, memory, fresh);
  else
    pass_messages_in<widest_fixed, Layout::circulants>(rule, job, memory, fresh);
}

template <class T>
void iterate_min_sum(const DecodeJob& job, const DecoderMemory<T>& memory, uint64_t fresh) {
  with_min_sum(
      job.settings.rule, load(memory.offsets), Llrs<T>::largest_message,
      [&](const auto& rule) { pass_messages<widest_in_registers<T>>(rule, job, memory, fresh); });
}

// In weighted_min_sum.cpp.
template <class T>
void iterate_weighted(const DecodeJob& job, const DecoderMemory<T>& memory, uint64_t fresh);

template <class T, class CheckRule, Size widest_fixed = 0>
void iterate_sum_product(const DecodeJob& job, const DecoderMemory<T>& memory, uint64_t fresh) {
  pass_messages<widest_fixed>(CheckRule{}, job, memory, fresh);
}

template <class T>
Iteration<T> iteration_for([[maybe_unused]] Rule rule) {
  if constexpr (std::is_floating_point_v<T>) {
    switch (rule) {
      case Rule::sum_product:
        return iterate_sum_product<T, RatioSumProduct<T>, widest_in_registers<T>>;
      case Rule::tanh:
        return iterate_sum_product<T, LlrSumProduct<TanhTerms<T>>>;
      case Rule::gallager_phi:
        return iterate_sum_product<T, LlrSumProduct<PhiTerms<T>>>;
      case Rule::bit_flipping:
        return flip_bits<T, false>;
      case Rule::weighted_bit_flipping:
        return flip_bits<T, true>;
      case Rule::gallager_a:
        return pass_votes<T, true>;
      case Rule::gallager_b:
        return pass_votes<T, false>;
      case Rule::min_sum:
        break;
    }
  }
  return iterate_min_sum<T>;
}

template <class T>
Size decoder_workspace_bytes(const DecodeJob& job) {
  return DecoderMemory<T>(job, nullptr).bytes;
}

template <class T>
void decode(const DecodeJob& job, FrameStream& stream, void* workspace) {
  DecoderMemory<T> memory(job, workspace);
  const auto layout =
      job.program.layout == Layout::frames ? decode_frames<T> : decode_circulants<T>;
  layout(
      job, memory, stream,
      job.weights.iterations > 0 ? iterate_weighted<T> : iteration_for<T>(job.settings.rule.rule));
}

template <class T>
constexpr DecoderKernels<T> decoder_kernels{lanes<T>, decoder_workspace_bytes<T>, decode<T>};

}  // namespace pybp::PYBP_ISA
