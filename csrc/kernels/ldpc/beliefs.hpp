// The forms in which a decoder holds beliefs, and how each adds and removes a check's message.
//
// A check reads a posterior without() its own old message. replace() swaps that message for a new
// one in any posterior, and update() in the very one that the check read, which can be cheaper.
//
// Every form keeps posterior = channel + sum of the stored messages. Where a posterior saturates,
// the stored message is cut to what was really added. Without that, later iterations would remove
// what was never there, and a decoded word would fall apart.
#pragma once

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

template <class T>
struct Belief {
  Vec<T> posterior, message;
};

// Log-likelihood ratios.
template <class T>
struct Llrs {
  using Element = T;
  static constexpr T neutral = 0;
  // Stands for infinity. Messages stop far below it, so sums stay finite and it is never outvoted.
  static constexpr T certain = T(1e30);
  static constexpr T largest_message = T(1e27);

  static PYBP_INLINE Vec<T> without(Vec<T> posterior, Vec<T> message) {
    return posterior - message;
  }
  static PYBP_INLINE Belief<T> update(Vec<T> posterior, Vec<T> old, Vec<T> message) {
    return {without(posterior, old) + message, message};
  }
  static PYBP_INLINE Belief<T> replace(Vec<T> posterior, Vec<T> old, Vec<T> message) {
    return {posterior + (message - old), message};
  }
};

template <>
struct Llrs<int8_t> {
  using Element = int8_t;
  using V = Vec<int8_t>;
  static constexpr int8_t neutral = 0;
  static constexpr int8_t certain = 127;
  // Half the range: a saturated posterior, less any one message, still exceeds every message.
  static constexpr int8_t largest_message = 63;

  static PYBP_INLINE V without(V posterior, V message) { return ssub(posterior, message); }
  // What without() returns has saturated, and a posterior rebuilt from that would erode. It shows
  // as an error floor near 1e-5 on irregular codes.
  static PYBP_INLINE Belief<int8_t> update(V posterior, V old, V message) {
    return replace(posterior, old, message);
  }
  static PYBP_INLINE Belief<int8_t> replace(V posterior, V old, V message) {
    const V sum = sadd(posterior, message - old);
    return {sum, old + (sum - posterior)};
  }
};

// Likelihood ratios P(0) / P(1), which spare sum-product all exponentials and logarithms.
template <class T>
struct Ratios {
  using Element = T;
  static constexpr bool single = sizeof(T) == 4;
  static constexpr T neutral = 1;
  // LLRs of 30 and 60, or of 200 and 400.
  static constexpr T largest_message = T(single ? 1.0686474581524463e13 : 7.225973768125749e86);
  static constexpr T certain = largest_message * largest_message;
  static constexpr T certain_llr = single ? 60 : 400;
  static constexpr T largest_posterior = T(single ? 1e37 : 1e300);

  // Unnormalised probabilities, which put off a division.
  struct Odds {
    Vec<T> zero, one;
  };

  static PYBP_INLINE Odds without(Vec<T> posterior, Vec<T> message) { return {posterior, message}; }
  static PYBP_INLINE Belief<T> update(Vec<T> posterior, Vec<T> old, Odds message) {
    return replace(posterior, old, message);
  }
  // A posterior that would leave the range is sure enough as it is, and keeps its old message.
  static PYBP_INLINE Belief<T> replace(Vec<T> posterior, Vec<T> old, Odds message) {
    const Vec<T> change = message.zero / (message.one * old), product = posterior * change;
    const Mask<T> fits = positive_within(product, 1 / largest_posterior, largest_posterior);
    return {select(fits, product, posterior), select(fits, old * change, old)};
  }
  static PYBP_INLINE Belief<T> replace(Vec<T> posterior, Vec<T> old, Vec<T> message) {
    return replace(posterior, old, Odds{message, Vec<T>(1)});
  }
};

}  // namespace pybp::PYBP_ISA
