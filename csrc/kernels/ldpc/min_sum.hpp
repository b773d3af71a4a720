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

// magnitude -> max(scale * magnitude - offset, 0), the same for every edge.
template <class T>
struct UniformCorrection {
  static constexpr bool integer = std::is_integral_v<T>;
  using Factor = std::conditional_t<integer, uint16_t, T>;

  Magnitude<T> ceiling;  // the largest magnitude before the correction
  Vec<Factor> factor;    // in 256ths for int8
  Magnitude<T> offset;
  bool scales, offsets;

  // `lane_offsets` is in the units of the messages, which for int8 differ from frame to frame.
  UniformCorrection(const RuleSettings& rule, Vec<T> lane_offsets, T largest_message)
      : offset(bitwise_cast<Unsigned<T>>(lane_offsets)),
        scales(rule.scale != 1),
        offsets(rule.offset != 0) {
    if constexpr (integer) {
      const int fraction = larger(1, static_cast<int>(__builtin_rint(rule.scale * 256)));
      factor = Factor(fraction);
      ceiling = uint8_t(smaller(127, largest_message * 256 / fraction));
    } else {
      factor = T(rule.scale);
      ceiling = largest_message;
    }
  }

  // Applied to the two minima, which is cheaper than to each edge.
  PYBP_INLINE Magnitude<T> for_row(Magnitude<T> m) const {
    if constexpr (integer) {
      if (scales) m = times_fraction(m, factor);
      return offsets ? ssub(m, offset) : m;
    } else {
      return max(m * factor - offset, Vec<T>(0));
    }
  }

  template <class Row>
  PYBP_INLINE Magnitude<T> for_edge(Magnitude<T> m, const Row& /*row*/, int /*edge*/) const {
    return m;
  }
};

template <class T, class Correction = UniformCorrection<T>>
struct MinSum {
  using Form = Llrs<T>;
  Correction correction;

  template <class Row>
  PYBP_INLINE void operator()(Row& row) const {
    Magnitude<T> least = correction.ceiling, second = least;
    Vec<T> signs(0);
    for_each_edge(row, [&](int i) PYBP_LAMBDA_INLINE {
      const Vec<T> in = row.receive(i);
      signs ^= in;
      second = min(second, max(least, magnitude_of(in)));
      least = min(least, magnitude_of(in));
    });
    const Magnitude<T> usual = correction.for_row(least), special = correction.for_row(second);
    for_each_edge(row, [&](int i) PYBP_LAMBDA_INLINE {
      const Vec<T> in = row.received[i];
      const Magnitude<T> others = select(magnitude_of(in) == least, special, usual);
      row.send(i, with_sign_of(bitwise_cast<T>(correction.for_edge(others, row, i)), signs ^ in));
    });
  }
};

}  // namespace pybp::PYBP_ISA
