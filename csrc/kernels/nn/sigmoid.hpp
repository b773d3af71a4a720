// The logistic function and its derivative.
#pragma once

#include "kernels/exponential.hpp"

namespace pybp::PYBP_ISA {

// 2^(i / 32).
constexpr float fractional_powers[32] = {
    1.0F,       1.0218972F, 1.0442737F, 1.0671405F, 1.0905077F, 1.1143868F, 1.1387886F, 1.1637249F,
    1.1892071F, 1.2152474F, 1.2418578F, 1.269051F,  1.2968396F, 1.3252367F, 1.3542556F, 1.38391F,
    1.4142135F, 1.4451808F, 1.4768262F, 1.5091645F, 1.5422108F, 1.5759809F, 1.6104903F, 1.6457555F,
    1.6817929F, 1.7186193F, 1.7562522F, 1.7947091F, 1.8340081F, 1.8741677F, 1.9152066F, 1.9571441F};

// 1 + e^-x = 1 + 2^k e^-r, for k in steps of 1/32. That leaves r so small that three terms do.
template <class T>
PYBP_INLINE Vec<T> sigmoid_denominator_by_table(Vec<T> x) {
  using C = ExpConstants<T>;
  const Vec<T> rounder(T(1.5) / 32 / std::numeric_limits<T>::epsilon()), one(1);
  x = clamp(x, -C::highest, -C::lowest);
  const Vec<T> shifted = fma(x, Vec<T>(T(-1.4426950408889634)), rounder), k = shifted - rounder;
  const Vec<T> r = fma(k, Vec<T>(C::ln2_low), fma(k, Vec<T>(C::ln2_high), x));
  const Vec<T> series = fma(fma(r, Vec<T>(T(0.5)), Vec<T>(T(-1.0000147))), r, one);
  return fma(series, look_up_scaled(fractional_powers, shifted, k), one);
}

// 1 / (1 + e^-x), within 4 ULP wherever the result is a normal number.
template <class T>
PYBP_INLINE Vec<T> sigmoid(Vec<T> x) {
  if constexpr (has_look_up<T>)
    return T(1) / sigmoid_denominator_by_table(x);
  else
    return T(1) / (T(1) + exponential(-x));
}

// y is the forward output.
template <class T>
PYBP_INLINE Vec<T> sigmoid_backward(Vec<T> y, Vec<T> grad) {
  return grad * (y * (T(1) - y));
}

}  // namespace pybp::PYBP_ISA
