// Standard normal numbers by the Box-Muller transform, which has no branch and an exact tail.
#pragma once

#include "kernels/logarithm.hpp"
#include "kernels/threefry.hpp"

namespace pybp::PYBP_ISA {

PYBP_INLINE Vec<float> signed_to_float(Words x) {
  return batch_cast<float>(bitwise_cast<int32_t>(x));
}

// -ln u for a uniform u of 39 bits: 31 from `a`, then 8 from the low end of `b`.
PYBP_INLINE Vec<float> random_exponential(Words a, Words b) {
  const Vec<float> fine = signed_to_float((b & 0x1FFU) | 1U);
  return -plain_logarithm(fma(fine, Vec<float>(0x1p-9F), signed_to_float(a >> 1)), 31);
}

// Fills `blocks` blocks of a stream, from block `first` on, through draw(a, b). That turns two
// random words into two numbers, in place.
template <class Draw>
PYBP_INLINE void random_pairs(const RandomStream& stream, Size first, Size blocks, float* out,
                              Draw draw) {
  random_bits(stream, first, blocks, out);
  for (float* rows = out; rows < out + blocks * random_block; rows += 2 * random_row) {
    for (float* at = rows; at < rows + random_row; at += lanes<float>) {
      Vec<float> a = load(at), b = load(at + random_row);
      draw(a, b);
      store(at, a);
      store(at + random_row, b);
    }
  }
}

// Writes blocks * random_block numbers. The largest that can occur is 7.45.
inline void gaussians(const RandomStream& stream, Size first, Size blocks, float* out) {
  random_pairs(stream, first, blocks, out, [](Vec<float>& x, Vec<float>& y) PYBP_LAMBDA_INLINE {
    // Fit cos(t pi / 2) and sin(t pi / 2) / t in powers of t^2, for |t| <= 1.
    constexpr float cosine[] = {0.000858134467F, -0.0208105152F, 0.253650674F, -1.2336982F,
                                0.999999953F};
    constexpr float sine[] = {0.000151671704F, -0.00467414384F, 0.0796899183F, -0.64596376F,
                              1.57079632F};
    const Words a = bitwise_cast<uint32_t>(x), b = bitwise_cast<uint32_t>(y);
    const Vec<float> energy = random_exponential(a, b);
    // The angle covers half a circle, and the spare bit of `a` picks the half.
    const Vec<float> radius = sqrt(energy + energy) ^ bitwise_cast<float>(a << 31);
    const Vec<float> t = signed_to_float(b) * 0x1p-31F;
    x = radius * polynomial(t * t, cosine);
    y = radius * (t * polynomial(t * t, sine));
  });
}

}  // namespace pybp::PYBP_ISA
