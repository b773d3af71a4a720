// The exact check-node rule, in its three classic forms.
#pragma once

#include "kernels/exponential.hpp"
#include "kernels/ldpc/beliefs.hpp"
#include "kernels/ldpc/per_edge.hpp"
#include "kernels/logarithm.hpp"

namespace pybp::PYBP_ISA {

// The probability domain. Two bits with odds a and b have a sum with odds (a b + 1) : (a + b). All
// terms are positive, so nothing cancels and there are no signs to keep.
//
// Edges go two at a time, between the odds of those before and of those after. The probabilities
// of three bits fit the type without being normalised, which saves most divisions.
template <class T>
struct RatioSumProduct {
  using Form = Ratios<T>;
  using V = Vec<T>;

  struct Odds {
    V zero, one;
  };
  static PYBP_INLINE Odds sum(V a, V b) { return {fma(a, b, V(1)), a + b}; }
  static PYBP_INLINE Odds sum(Odds a, V b) {
    return {fma(a.zero, b, a.one), fma(a.one, b, a.zero)};
  }
  static PYBP_INLINE V ratio(Odds odds) { return odds.zero / odds.one; }

  template <class Row>
  PYBP_INLINE void operator()(Row& row) const {
    auto odds = row.temporary(0), out = row.temporary(1);
    // In registers, sending in a pass of its own lets the divisions of all edges overlap.
    constexpr bool in_registers = Row::known_degree != any_degree;
    decltype(row.recall(0)) edges[in_registers ? Row::known_degree : 1];
    const auto receive = [&](Size i) PYBP_LAMBDA_INLINE {
      auto edge = row.receive(i);
      if (in_registers) edges[i] = edge;
      return odds[i] = Form::within(row.incoming(edge), Form::largest_message);
    };
    const auto answer = [&](Size i, V message) PYBP_LAMBDA_INLINE {
      in_registers ? void(out[i] = message) : row.send(i, row.recall(i), message);
    };
    const Size last = row.degree() - 1;
    V before = receive(0);
    if (last == 0) return row.send(0, row.recall(0), V(Form::largest_message));

    // Pair p has the edges 2p + 1 and 2p + 2. An odd degree leaves one over, next to the last.
    const Size pairs = (last - 1) / 2;
    for_each_step(row, pairs, [&](Size p) PYBP_LAMBDA_INLINE {
      const Size i = 2 * p + 1;
      const V first = receive(i), second = receive(i + 1);
      out[i] = before;
      before = ratio(sum(sum(first, second), before));
    });
    V after = receive(last);
    if (last % 2 == 0) {
      const V single = receive(last - 1);
      answer(last - 1, ratio(sum(before, after)));
      answer(last, ratio(sum(before, single)));
      after = ratio(sum(single, after));
    } else {
      answer(last, before);
    }
    for_each_step(row, pairs, [&](Size from_end) PYBP_LAMBDA_INLINE {
      const Size i = 2 * (pairs - from_end) - 1;
      const V first = odds[i], second = odds[i + 1];
      const Odds outside = sum(out[i], after);
      after = ratio(sum(sum(first, second), after));
      answer(i, ratio(sum(outside, second)));
      answer(i + 1, ratio(sum(outside, first)));
    });
    answer(0, after);
    if (in_registers)
      for_each_edge(row, [&](Size i) PYBP_LAMBDA_INLINE { row.send(i, edges[i], out[i]); });
  }
};

// tanh(out / 2) = product of tanh(in / 2). The product rounds to 1 at an LLR of 17 in float32 and
// 37 in float64, so messages stop there.
template <class T>
struct TanhTerms {
  using Element = T;
  static constexpr T identity = 1;

  static PYBP_INLINE Vec<T> term(Vec<T> magnitude) {
    const Vec<T> e = exponential_minus_one(-magnitude);
    return abs(e) / (e + T(2));
  }
  static PYBP_INLINE Vec<T> combine(Vec<T> a, Vec<T> b) { return a * b; }
  static PYBP_INLINE Vec<T> magnitude(Vec<T> total) {
    const Vec<T> t = min(total, Vec<T>(1 - std::numeric_limits<T>::epsilon() / 2));
    return log_one_plus((t + t) / (T(1) - t));
  }
};

// phi(|out|) = sum of phi(|in|), where phi(x) = -ln tanh(x / 2) is its own inverse.
template <class T>
struct PhiTerms {
  using Element = T;
  static constexpr T identity = 0;
  // Each is phi of the other.
  static constexpr T highest = sizeof(T) == 4 ? 80 : 700;
  static constexpr T lowest = T(sizeof(T) == 4 ? 3.6097027756908e-35 : 1.9719353087520e-304);

  static PYBP_INLINE Vec<T> phi(Vec<T> x) {
    return log_one_plus(T(2) / exponential_minus_one(clamp(x, lowest, highest)));
  }
  static PYBP_INLINE Vec<T> term(Vec<T> magnitude) { return phi(magnitude); }
  static PYBP_INLINE Vec<T> combine(Vec<T> a, Vec<T> b) { return a + b; }
  static PYBP_INLINE Vec<T> magnitude(Vec<T> total) { return phi(total); }
};

// Maps each LLR's magnitude to a term, combines the terms before and after each edge, and maps the
// result back. Taking an edge's own term out of the total would fail when that term dominates.
template <class Terms, class T = typename Terms::Element>
struct LlrSumProduct {
  using Form = Llrs<T>;

  template <class Row>
  PYBP_INLINE void operator()(Row& row) const {
    auto own = row.temporary(0), before = row.temporary(1);
    Vec<T> so_far(Terms::identity), after = so_far, signs(0);
    for (Size i = 0; i < row.degree(); ++i) {
      const Vec<T> in = row.incoming(row.receive(i));
      signs ^= in;
      own[i] = Terms::term(abs(in));
      before[i] = so_far;
      so_far = Terms::combine(so_far, own[i]);
    }
    for (Size i = row.degree() - 1; i >= 0; --i) {
      auto edge = row.recall(i);
      const Vec<T> magnitude = Terms::magnitude(Terms::combine(before[i], after));
      after = Terms::combine(own[i], after);
      row.send(i, edge, with_sign_of(magnitude, signs ^ row.incoming(edge)));
    }
  }
};

}  // namespace pybp::PYBP_ISA
