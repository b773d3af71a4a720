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
  PYBP_INLINE Magnitude<T> for_edge(Magnitude<T> m, const Row& /*row*/, Size /*edge*/) const {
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
  PYBP_INLINE Vec<T> for_edge(Vec<T> m, const Row& /*row*/, Size /*edge*/) const {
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
  PYBP_INLINE Vec<uint8_t> for_edge(Vec<uint8_t> m, const Row& /*row*/, Size /*edge*/) const {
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
    Magnitude<T> so_far = correction.ceiling, after = so_far;
    Vec<T> signs(0);
    // Returns the minimum before these edges.
    const auto receive = [&](Size first, Size count) PYBP_LAMBDA_INLINE {
      const Magnitude<T> before = so_far;
      PYBP_UNROLL
      for (Size k = 0; k < count; ++k) {
        const Vec<T> in = row.receive(first + k);
        signs ^= in;
        so_far = least(so_far, magnitude_of(in));
      }
      return before;
    };
    // The edges before the held ones are read twice: a few singly, and then in groups.
    constexpr Size held = Row::held;
    constexpr Size group = Row::known_degree == any_degree
                               ? smaller<Size>(held, 4)
                               : larger<Size>(1, smaller(held, Row::known_degree - held));
    const bool holds = row.degree() >= held;
    const Size early = row.degree() - (holds ? held : 0), singles = early % group;
    auto before = row.template temporary<Unsigned<T>>(0);
    for (Size i = 0; i < singles; ++i) before[i] = receive(i, 1);
    for (Size i = singles; i < early; i += group) before[i] = receive(i, group);
    if (holds) {
      const Magnitude<T> before_held = receive(early, held);
      answer<held, true>(row, early, before_held, after, signs);
    }
    for (Size i = early - group; i >= singles; i -= group)
      answer<group>(row, i, before[i], after, signs);
    for (Size i = singles - 1; i >= 0; --i) answer<1>(row, i, before[i], after, signs);
  }

  // Sends on `count` edges, last to first, and takes them into `after`. They all finish one step
  // before the next begins, so that neighbouring instructions are independent.
  template <Size count, bool ends_row = false, class Row>
  PYBP_INLINE void answer(Row& row, Size first, Magnitude<T> before, Magnitude<T>& after,
                          Vec<T> signs) const {
    const auto downwards = [](auto visit) PYBP_LAMBDA_INLINE {
      PYBP_UNROLL
      for (Size k = count - 1; k >= 0; --k) visit(k);
    };
    decltype(row.recall(0)) edges[count];
    Magnitude<T> others[count];
    Vec<T> messages[count];
    const auto in = [&](Size k) PYBP_LAMBDA_INLINE { return row.incoming(edges[k]); };
    PYBP_UNROLL
    for (Size k = 0; k < count; ++k) {
      edges[k] = row.recall(first + k);
      others[k] = before;
      before = least(before, magnitude_of(in(k)));
    }
    downwards([&](Size k) PYBP_LAMBDA_INLINE {
      const bool last = ends_row && k == count - 1;
      others[k] = in_order(last ? others[k] : least(others[k], after));
      after = last ? magnitude_of(in(k)) : least(after, magnitude_of(in(k)));
    });
    downwards([&](Size k) PYBP_LAMBDA_INLINE {
      others[k] = in_order(correction.for_edge(others[k], row, first + k));
    });
    downwards([&](Size k) PYBP_LAMBDA_INLINE {
      messages[k] = in_order(with_sign_of(bitwise_cast<T>(others[k]), signs ^ in(k)));
    });
    downwards([&](Size k) PYBP_LAMBDA_INLINE { row.send(first + k, edges[k], messages[k]); });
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
