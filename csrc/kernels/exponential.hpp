// The exponential, without the special cases that make a library's version twice as slow.
#pragma once

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

template <class T>
struct ExpConstants;

// `series` fits (e^r - 1) / r on |r| <= ln(2) / 2, highest power first. ln(2) comes in two parts,
// the first so short that its product with any exponent is exact.
template <>
struct ExpConstants<float> {
  static constexpr float lowest = -87, highest = 89;
  static constexpr float ln2_high = 0.693359375F, ln2_low = -2.12194440e-4F;
  static constexpr float series[] = {0.0082903076F, 0.0418979749F, 0.166676372F, 0.499991506F,
                                     0.999999702F};
};

template <>
struct ExpConstants<double> {
  static constexpr double lowest = -708, highest = 710;
  static constexpr double ln2_high = 6.93147180369123816490e-1,
                          ln2_low = 1.90821492927058770002e-10;
  static constexpr double series[] = {2.5105217004720745e-08,
                                      2.7626371065696354e-07,
                                      2.7557255400206422e-06,
                                      2.480150431378554e-05,
                                      0.00019841269874820627,
                                      0.001388888893251478,
                                      0.008333333333326136,
                                      0.041666666666573066,
                                      0.1666666666666667,
                                      0.5000000000000006,
                                      1.0};
};

// e^x = 2^k (1 + r * quotient).
template <class T>
struct ExpParts {
  Vec<T> k, r, quotient;

  PYBP_INLINE explicit ExpParts(Vec<T> x) {
    using C = ExpConstants<T>;
    // Adding and removing 1.5 / epsilon rounds to a whole number.
    const Vec<T> rounder(T(1.5) / std::numeric_limits<T>::epsilon());
    x = clamp(x, C::lowest, C::highest);
    k = fma(x, Vec<T>(T(1.4426950408889634)), rounder) - rounder;
    r = fnma(k, Vec<T>(C::ln2_low), fnma(k, Vec<T>(C::ln2_high), x));
    quotient = C::series[0];
    PYBP_UNROLL
    for (unsigned i = 1; i < sizeof(C::series) / sizeof(T); ++i) {
      quotient = fma(quotient, r, Vec<T>(C::series[i]));
    }
  }
};

// e^x. Overflows to infinity, but never falls below the smallest normal numbers. Keeps NaN.
template <class T>
PYBP_INLINE Vec<T> exponential(Vec<T> x) {
  const ExpParts<T> parts(x);
  return times_power_of_two(fma(parts.quotient, parts.r, Vec<T>(1)), parts.k);
}

// e^x - 1, accurate near zero too. x must not be so large that e^x overflows.
template <class T>
PYBP_INLINE Vec<T> exponential_minus_one(Vec<T> x) {
  const ExpParts<T> parts(x);
  const Vec<T> power = times_power_of_two(Vec<T>(1), parts.k);
  return fma(parts.quotient * parts.r, power, power - T(1));
}

}  // namespace pybp::PYBP_ISA
