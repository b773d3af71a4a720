// One step of one sequence in a recurrent layer, once z = [h, x] W + b is known.
#pragma once

#include "kernels/nn/activations.hpp"
#include "kernels/nn/rows.hpp"

namespace pybp::PYBP_ISA {

// The rows that a step works on. In the backward pass, the first three hold gradients.
template <class T>
struct CellRows {
  T *z, *h, *c;
  // What the forward pass keeps, unless these are null. The backward pass replaces the gates with
  // the gradient of z.
  T *kept_gates, *kept_c;
};

// h = f(z).
template <class T>
struct PlainCell {
  Size units;
  Activation activation;

  PYBP_INLINE void forward(const CellRows<T>& rows) const {
    activate<T>(activation, {rows.z, 0}, 1, units);
    copy_row(rows.z, units, rows.h);
    if (rows.kept_gates) copy_row(rows.z, units, rows.kept_gates);
  }

  PYBP_INLINE void backward(const CellRows<T>& rows, const CellRows<T>& /*next*/) const {
    copy_columns(rows.h, units, rows.z);
    activate_backward<T>(activation, {rows.kept_gates, 0}, {rows.z, 0}, 1, units);
    copy_row(rows.z, units, rows.kept_gates);
  }
};

// z holds the input gate i, the forget gate f, the candidate g and the output gate o side by side.
// c = f c + i g, and h = o tanh(c).
template <class T>
struct LstmCell {
  Size units;

  PYBP_INLINE void forward(const CellRows<T>& rows) const {
    const Size n = units;
    for_each_part<T>(n, [&](Size at, auto part) PYBP_LAMBDA_INLINE {
      const Vec<T> i = sigmoid(part.load(rows.z + at));
      const Vec<T> f = sigmoid(part.load(rows.z + n + at));
      const Vec<T> g = hyperbolic_tangent(part.load(rows.z + 2 * n + at));
      const Vec<T> o = sigmoid(part.load(rows.z + 3 * n + at));
      const Vec<T> earlier_c = load(rows.c + at), c = fma(f, earlier_c, i * g);
      store(rows.c + at, c);
      store(rows.h + at, o * hyperbolic_tangent(c));
      if (!rows.kept_gates) return;
      store(rows.kept_c + at, earlier_c);
      part.store(rows.kept_gates + at, i);
      part.store(rows.kept_gates + n + at, f);
      part.store(rows.kept_gates + 2 * n + at, g);
      part.store(rows.kept_gates + 3 * n + at, o);
    });
  }

  PYBP_INLINE void backward(const CellRows<T>& rows, const CellRows<T>& next) const {
    const Size n = units;
    for_each_part<T>(n, [&](Size at, auto part) PYBP_LAMBDA_INLINE {
      // The processor's own prefetching cannot follow so many sequences backwards.
      for (Size k = 0; k < 4; ++k)
        __builtin_prefetch(next.kept_gates + 4 * at + k * lanes<T>, 0, 2);
      __builtin_prefetch(next.kept_c + at, 0, 2);
      T* const gates = rows.kept_gates + at;
      const Vec<T> i = part.load(gates), f = part.load(gates + n);
      const Vec<T> g = part.load(gates + 2 * n), o = part.load(gates + 3 * n);
      const Vec<T> earlier_c = load(rows.kept_c + at);
      const Vec<T> squashed = hyperbolic_tangent(fma(f, earlier_c, i * g));
      const Vec<T> dh = part.load(rows.h + at);
      const Vec<T> dc = load(rows.c + at) + hyperbolic_tangent_backward(squashed, dh * o);
      store(rows.c + at, dc * f);
      const auto put = [&](Size gate, Vec<T> delta) PYBP_LAMBDA_INLINE {
        part.store(rows.z + gate * n + at, delta);
        part.store(gates + gate * n, delta);
      };
      put(0, sigmoid_backward(i, dc * g));
      put(1, sigmoid_backward(f, dc * earlier_c));
      put(2, hyperbolic_tangent_backward(g, dc * i));
      put(3, sigmoid_backward(o, dh * squashed));
    });
    const Size end = 4 * n;
    if (end < padded<T>(end)) store_first(rows.kept_gates + end, Vec<T>(0), padded<T>(end) - end);
  }
};

}  // namespace pybp::PYBP_ISA
