// Min-sum's corrections that are the same for every edge.
#pragma once

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

// Magnitudes of int8 are unsigned, so that -128 has one.
template <class T>
using Unsigned = std::conditional_t<std::is_integral_v<T>, uint8_t, T>;
template <class T>
using Magnitude = Vec<Unsigned<T>>;

template <class T>
PYBP_INLINE Magnitude<T> magnitude_of(Vec<T> x) {
  return bitwise_cast<Unsigned<T>>(abs(x));
}

// A correction makes up for the minimum's being too sure. It has for_edge(), and a `ceiling` on the
// magnitudes given to that.

// Takes off an offset. In int8 that differs from lane to lane, as each frame has its own scale.
template <class T>
struct Offset {
  Magnitude<T> ceiling, offset;

  Offset(Vec<T> lane_offsets, T largest_message)
      : ceiling(largest_message), offset(bitwise_cast<Unsigned<T>>(lane_offsets)) {}

  template <class Row>
  PYBP_INLINE Magnitude<T> for_edge(Magnitude<T> m, const Row& /*row*/, Size /*edge*/) const {
    if constexpr (std::is_integral_v<T>)
      return ssub(m, offset);
    else
      return max(m - offset, Vec<T>(0));
  }
};

// For floats, the rule applies the factor itself.
template <class T>
struct Scale {
  Vec<T> ceiling, factor;

  Scale(double scale, T largest_message) : ceiling(largest_message), factor(T(scale)) {}
};

template <>
struct Scale<int8_t> {
  Vec<uint8_t> ceiling;
  Vec<uint16_t> factor;  // in 256ths

  Scale(double scale, int8_t largest_message) {
    const int fraction = larger(1, static_cast<int>(__builtin_rint(scale * 256)));
    factor = uint16_t(fraction);
    ceiling = uint8_t(smaller(127, largest_message * 256 / fraction));
  }

  template <class Row>
  PYBP_INLINE Vec<uint8_t> for_edge(Vec<uint8_t> m, const Row& /*row*/, Size /*edge*/) const {
    return times_fraction(m, factor);
  }
};

}  // namespace pybp::PYBP_ISA
