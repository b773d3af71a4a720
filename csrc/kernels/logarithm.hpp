// Logarithms, without the special cases that make a library's version twice as slow.
#pragma once

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

// Horner's rule, highest power first.
template <size_t terms>
PYBP_INLINE Vec<float> polynomial(Vec<float> x, const float (&series)[terms]) {
  Vec<float> sum(series[0]);
  PYBP_UNROLL
  for (size_t i = 1; i < terms; ++i) sum = fma(sum, x, Vec<float>(series[i]));
  return sum;
}

// ln(x / 2^shift) for positive normal x. Unlike log_one_plus, it needs no division.
PYBP_INLINE Vec<float> plain_logarithm(Vec<float> x, int32_t shift = 0) {
  // Fits ln(1 + f) / f, where 1 + f lies between the square roots of 1/2 and 2.
  constexpr float series[] = {-0.0989535074F, 0.161262479F, -0.172782061F, 0.199133479F,
                              -0.24968907F,   0.33334606F,  -0.500003751F, 0.999999968F};
  constexpr int32_t root_half = 0x3F3504F3, fraction = (1 << 23) - 1;
  const Vec<int32_t> bits = bitwise_cast<int32_t>(x) - (root_half + (shift << 23));
  const Vec<float> f = bitwise_cast<float>((bits & fraction) + root_half) - 1.0F;
  return fma(polynomial(f, series), f, batch_cast<float>(bits >> 23) * 0.693147181F);
}

// ln(1 + x) for finite x >= 0, accurate near zero too.
template <class T>
PYBP_INLINE Vec<T> log_one_plus(Vec<T> x) {
  using Bits = Vec<IntegerLike<T>>;
  constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  constexpr int terms = sizeof(T) == 4 ? 5 : 10;
  // 1 + x = 2^k m, with m between the square roots of 1/2 and 2.
  const Bits bits = bitwise_cast<IntegerLike<T>>(x + T(1));
  const Bits k =
      (bits - bitwise_cast<IntegerLike<T>>(Vec<T>(T(0.7071067811865476)))) >> fraction_bits;
  const Vec<T> exponent = batch_cast<T>(k);
  const Vec<T> m_less_one =
      select(exponent == T(0), x, bitwise_cast<T>(bits - (k << fraction_bits)) - T(1));
  // ln(m) = 2 (s + s^3 / 3 + s^5 / 5 + ...), where s = (m - 1) / (m + 1).
  const Vec<T> s = m_less_one / (m_less_one + T(2)), square = s * s;
  Vec<T> series(T(2) / (2 * terms - 1));
  PYBP_UNROLL
  for (int power = 2 * terms - 3; power > 0; power -= 2)
    series = fma(series, square, Vec<T>(T(2) / power));
  return fma(exponent, Vec<T>(T(0.6931471805599453)), series * s);
}

}  // namespace pybp::PYBP_ISA
