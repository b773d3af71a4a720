// Turns a frame of float LLRs into int8, at a scale that suits that frame.
#pragma once

#include "core/decoder.hpp"
#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

// The median magnitude, or 0 if there is none: its power of two exactly, and the rest by
// interpolation. Magnitudes below 2^-95 and from 2^65 up count as zeros and infinities, and are
// left out. `exponents` is scratch for `count` bytes, rounded up to 64.
inline float median_magnitude(const float* llrs, Size count, uint8_t* __restrict exponents) {
  constexpr int lowest = 32, end = 192, bias = 127;
  for (Size i = 0; i < count; ++i) {
    uint32_t bits = 0;
    std::memcpy(&bits, llrs + i, sizeof bits);
    exponents[i] = static_cast<uint8_t>(bits >> 23);
  }
  for (Size i = count; i % lanes<uint8_t> != 0; ++i) exponents[i] = 255;
  const auto below = [&](int exponent) {
    Size total = 0;
    for (Size i = 0; i < count; i += lanes<uint8_t>) {
      total += __builtin_popcountll((load(exponents + i) < uint8_t(exponent)).mask());
    }
    return total;
  };
  int low = lowest, high = end;
  Size below_low = below(low), below_high = below(high);
  if (below_low == below_high) return 0;
  const Size twice_rank = below_low + below_high;
  while (high - low > 1) {
    // Most frames have a median between 2^-1 and 2^5, so look there first.
    const int middle = low < bias - 1 && high > bias - 1   ? bias - 1
                       : low < bias + 5 && high > bias + 5 ? bias + 5
                                                           : (low + high) / 2;
    const Size below_middle = below(middle);
    if (2 * below_middle <= twice_rank) {
      low = middle;
      below_low = below_middle;
    } else {
      high = middle;
      below_high = below_middle;
    }
  }
  const double within = double(twice_rank - 2 * below_low) / double(2 * (below_high - below_low));
  return float(__builtin_ldexp(1 + within, low - bias));
}

// What an LLR of 1 becomes. The scale moves a little so that the offset is a whole number.
inline float frame_scale(const DecoderSettings& settings, float median) {
  const float scale = median > 0 ? settings.typical_magnitude / median : 1;
  const auto offset = static_cast<float>(settings.rule.offset);
  const float steps = __builtin_rintf(offset * scale);
  return steps >= 1 && steps <= 127 ? steps / offset : scale;
}

// Rounds to the nearest, ties to even. Returns false if there is a NaN. `whole` is scratch.
inline bool quantize(const float* llrs, Size count, float scale, int32_t* whole,
                     int8_t* __restrict out) {
  Mask<float> nan(false);
  for (Size i = 0; i < count; i += lanes<float>) {
    const Vec<float> llr =
        i + lanes<float> <= count ? load(llrs + i) : load_first(llrs + i, count - i);
    nan = nan | isnan(llr);
    store(whole + i, nearbyint_as_int(clamp(llr * scale, -127.0F, 127.0F)));
  }
  for (Size i = 0; i < count; ++i) out[i] = static_cast<int8_t>(whole[i]);
  return none(nan);
}

}  // namespace pybp::PYBP_ISA
