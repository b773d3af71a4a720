// The exact check-node rule, in its three classic forms. Each maps a message's reliability to a
// term, combines the terms of the other edges, and maps the result back.
#pragma once

#include "kernels/exponential.hpp"
#include "kernels/ldpc/beliefs.hpp"
#include "kernels/ldpc/per_edge.hpp"
#include "kernels/logarithm.hpp"

namespace pybp::PYBP_ISA {

// The term is the probability that the likelier value is wrong, which unlike its complement stays
// accurate for large LLRs. Two wrongs make a right: a (1 - b) + b (1 - a).
template <class T>
struct ProbabilityTerms {
  using Form = Ratios<T>;
  using Odds = typename Form::Odds;
  static constexpr T identity = 0;
  T least_probability = 1 / Form::largest_message;

  static PYBP_INLINE Vec<T> sign(Odds in) { return in.zero - in.one; }
  static PYBP_INLINE Vec<T> term(Odds in) { return least(in.zero, in.one) / (in.zero + in.one); }
  static PYBP_INLINE Vec<T> combine(Vec<T> a, Vec<T> b) {
    return fma(a, fnma(Vec<T>(2), b, Vec<T>(1)), b);
  }
  PYBP_INLINE Odds message(Vec<T> total, Vec<T> signs) const {
    const Vec<T> wrong = max(total, Vec<T>(least_probability)), right = T(1) - wrong;
    const Mask<T> one = has_sign(signs);
    return {select(one, wrong, right), select(one, right, wrong)};
  }
};

// tanh(out / 2) = product of tanh(in / 2). The product rounds to 1 at an LLR of 17 in float32 and
// 37 in float64, so messages stop there.
template <class T>
struct TanhTerms {
  using Form = Llrs<T>;
  static constexpr T identity = 1;

  static PYBP_INLINE Vec<T> sign(Vec<T> in) { return in; }
  static PYBP_INLINE Vec<T> term(Vec<T> in) {
    const Vec<T> e = exponential_minus_one(-abs(in));
    return abs(e) / (e + T(2));
  }
  static PYBP_INLINE Vec<T> combine(Vec<T> a, Vec<T> b) { return a * b; }
  static PYBP_INLINE Vec<T> message(Vec<T> total, Vec<T> signs) {
    const Vec<T> t = min(total, Vec<T>(1 - std::numeric_limits<T>::epsilon() / 2));
    return with_sign_of(log_one_plus((t + t) / (T(1) - t)), signs);
  }
};

// phi(|out|) = sum of phi(|in|), where phi(x) = -ln tanh(x / 2) is its own inverse.
template <class T>
struct PhiTerms {
  using Form = Llrs<T>;
  static constexpr T identity = 0;
  // Each is phi of the other.
  static constexpr T highest = sizeof(T) == 4 ? 80 : 700;
  static constexpr T lowest = T(sizeof(T) == 4 ? 3.6097027756908e-35 : 1.9719353087520e-304);

  static PYBP_INLINE Vec<T> phi(Vec<T> x) {
    return log_one_plus(T(2) / exponential_minus_one(clamp(x, lowest, highest)));
  }
  static PYBP_INLINE Vec<T> sign(Vec<T> in) { return in; }
  static PYBP_INLINE Vec<T> term(Vec<T> in) { return phi(abs(in)); }
  static PYBP_INLINE Vec<T> combine(Vec<T> a, Vec<T> b) { return a + b; }
  static PYBP_INLINE Vec<T> message(Vec<T> total, Vec<T> signs) {
    return with_sign_of(phi(total), signs);
  }
};

// Combines the terms before and after each edge. Taking an edge's own term out of the total would
// fail when that term dominates.
template <class Terms>
struct SumProduct {
  using Form = typename Terms::Form;
  using V = Vec<typename Form::Element>;
  Terms terms;

  template <class Row>
  PYBP_INLINE void operator()(Row& row) const {
    auto own = row.temporary(0), before = row.temporary(1), sign = row.temporary(2);
    V so_far(Terms::identity), signs(0);
    for_each_edge(row, [&](int i) PYBP_LAMBDA_INLINE {
      const auto in = row.receive(i);
      const V term = Terms::term(in);
      signs ^= sign[i] = Terms::sign(in);
      own[i] = term;
      before[i] = so_far;
      so_far = is_known_first(row, i) ? term : Terms::combine(so_far, term);
    });
    constexpr bool in_registers = Row::known_degree != any_degree;
    const auto send = [&](int i) PYBP_LAMBDA_INLINE {
      row.send(i, terms.message(before[i], signs ^ sign[i]));
    };
    V after(Terms::identity);
    for_each_edge(row, [&](int from_end) PYBP_LAMBDA_INLINE {
      const int i = row.degree() - 1 - from_end;
      const bool last = is_known_first(row, from_end);
      before[i] = last                     ? before[i]
                  : is_known_first(row, i) ? after
                                           : Terms::combine(before[i], after);
      after = last ? own[i] : Terms::combine(own[i], after);
      if (!in_registers) send(i);
    });
    // A pass of its own lets the long chains of the edges overlap.
    if (in_registers) for_each_edge(row, send);
  }
};

}  // namespace pybp::PYBP_ISA
