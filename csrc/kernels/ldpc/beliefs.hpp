// The forms in which a decoder holds beliefs, and how each adds and removes a check's message.
//
// A check reads a posterior without() its own old message. replace() swaps that message for a new
// one in any posterior, and update() in the very one that the check read, which can be cheaper.
// merged() repeats in one posterior the change that a copy of it went through, from `before` to
// `after`, which includes the stored message.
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

template <class T>
PYBP_INLINE Belief<T> opaque(Belief<T> belief) {
  return {opaque(belief.posterior), belief.message};
}

// Log-likelihood ratios.
template <class T>
struct Llrs {
  using Element = T;
  using V = Vec<T>;
  static constexpr bool saturates = false;
  static constexpr T neutral = 0;
  // Stands for infinity. Messages stop far below it, so sums stay finite and it is never outvoted.
  static constexpr T certain = T(1e30);
  static constexpr T largest_message = T(1e27);

  static PYBP_INLINE V without(V posterior, V message) { return posterior - message; }
  static PYBP_INLINE Belief<T> update(V posterior, V old, V message) {
    return {without(posterior, old) + message, message};
  }
  static PYBP_INLINE Belief<T> replace(V posterior, V old, V message) {
    return {posterior + (message - old), message};
  }
  static PYBP_INLINE Belief<T> merged(V posterior, V before, Belief<T> after) {
    return {posterior + (after.posterior - before), after.message};
  }
};

template <>
struct Llrs<int8_t> {
  using Element = int8_t;
  using V = Vec<int8_t>;
  static constexpr bool saturates = true;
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
    const V wrapped = opaque(posterior - old), sum = sadd(posterior, message - old);
    return {sum, sum - wrapped};
  }
  static PYBP_INLINE Belief<int8_t> merged(V posterior, V before, Belief<int8_t> after) {
    return replace(posterior, after.message - (after.posterior - before), after.message);
  }
};

// Likelihood ratios P(0) / P(1), which spare sum-product all exponentials and logarithms. A message
// is stored as its reciprocal, so that a product removes it.
template <class T>
struct Ratios {
  using Element = T;
  using V = Vec<T>;
  static constexpr bool single = sizeof(T) == 4;
  static constexpr bool saturates = true;
  static constexpr T neutral = 1;
  // LLRs of 29 and 58, or of 200 and 400. The type holds the product of three messages.
  static constexpr T largest_message = T(single ? 3.931334297144042e12 : 7.225973768125749e86);
  static constexpr T certain = largest_message * largest_message;
  static constexpr T certain_llr = single ? 58 : 400;

  static PYBP_INLINE V without(V posterior, V stored) { return posterior * stored; }
  static PYBP_INLINE Belief<T> update(V posterior, V old, V message) {
    return replace(posterior, old, message);
  }
  static PYBP_INLINE Belief<T> replace(V posterior, V old, V message) {
    const V rest = without(posterior, old), product = within(rest * message, certain);
    return {product, rest / product};
  }
  static PYBP_INLINE Belief<T> merged(V posterior, V before, Belief<T> after) {
    const V change = after.posterior / before, product = within(posterior * change, certain);
    return {product, after.message * change * (posterior / product)};
  }

  static PYBP_INLINE V within(V ratio, T limit) {
    return least(greatest(ratio, V(1 / limit)), V(limit));
  }
};

}  // namespace pybp::PYBP_ISA
