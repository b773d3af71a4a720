// The logistic function and its derivative.
#pragma once

#include "kernels/exponential.hpp"

namespace pybp::PYBP_ISA {

// 1 / (1 + e^-x), within 4 ULP wherever the result is a normal number.
template <class T>
PYBP_INLINE Vec<T> sigmoid(Vec<T> x) {
  return T(1) / (T(1) + exponential(-x));
}

// y is the forward output.
template <class T>
PYBP_INLINE Vec<T> sigmoid_backward(Vec<T> y, Vec<T> grad) {
  return grad * (y * (T(1) - y));
}

}  // namespace pybp::PYBP_ISA
