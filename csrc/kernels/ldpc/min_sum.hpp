// Min-sum: each edge gets the smallest magnitude among the others, with the product of their signs.
#pragma once

#include "kernels/ldpc/beliefs.hpp"
#include "kernels/ldpc/per_edge.hpp"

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
  PYBP_INLINE Magnitude<T> for_edge(Magnitude<T> m, const Row& /*row*/, int /*edge*/) const {
    if constexpr (std::is_integral_v<T>)
      return ssub(m, offset);
    else
      return max(m - offset, Vec<T>(0));
  }
};

template <class T>
struct Scale {
  Vec<T> ceiling, factor;

  Scale(double scale, T largest_message) : ceiling(largest_message), factor(T(scale)) {}

  template <class Row>
  PYBP_INLINE Vec<T> for_edge(Vec<T> m, const Row& /*row*/, int /*edge*/) const {
    return m * factor;
  }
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
  PYBP_INLINE Vec<uint8_t> for_edge(Vec<uint8_t> m, const Row& /*row*/, int /*edge*/) const {
    return times_fraction(m, factor);
  }
};

// Keeps the minima before and after each edge, which takes fewer operations than the usual search
// for the two smallest.
template <class T, class Correction>
struct MinSum {
  using Form = Llrs<T>;
  Correction correction;

  template <class Row>
  PYBP_INLINE void operator()(Row& row) const {
    auto before = row.temporary(0);
    Magnitude<T> so_far = correction.ceiling, after = so_far;
    Vec<T> signs(0);
    for_each_edge(row, [&](int i) PYBP_LAMBDA_INLINE {
      const Vec<T> in = row.receive(i);
      signs ^= in;
      before[i] = bitwise_cast<T>(so_far);
      so_far = least(so_far, magnitude_of(in));
    });
    for_each_edge(row, [&](int from_end) PYBP_LAMBDA_INLINE {
      const int i = row.degree() - 1 - from_end;
      const Vec<T> in = row.received(i);
      const Magnitude<T> earlier = bitwise_cast<Unsigned<T>>(before[i]);
      const bool last = is_known_first(row, from_end);
      const Magnitude<T> others = last ? earlier : least(earlier, after);
      after = last ? magnitude_of(in) : least(after, magnitude_of(in));
      row.send(i, with_sign_of(bitwise_cast<T>(correction.for_edge(others, row, i)), signs ^ in));
    });
  }
};

// Calls use(rule) with the min-sum rule that the settings describe.
template <class T, class Use>
PYBP_INLINE auto with_min_sum(const RuleSettings& settings, Vec<T> lane_offsets, T largest_message,
                              Use use) {
  // No correction at all is an offset of 0 in int8 and a scale of 1 in floats: whichever is
  // cheaper.
  if (std::is_integral_v<T> ? settings.scale == 1 : settings.offset != 0) {
    return use(MinSum<T, Offset<T>>{{lane_offsets, largest_message}});
  }
  return use(MinSum<T, Scale<T>>{{settings.scale, largest_message}});
}

}  // namespace pybp::PYBP_ISA
