// The update rules.
#pragma once

#include "core/update_rule.hpp"
#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

// The constants of one update.
template <class T>
struct Update {
  T rate;  // for Adam, with the correction of the moments' bias
  T kept;  // what decoupled decay leaves of a weight
  T beta1, beta2, rest1, rest2, epsilon;

  // `number` counts updates from 1.
  PYBP_INLINE Update(const UpdateRule& rule, double learning_rate, int64_t number)
      : rate(learning_rate),
        kept(1 - learning_rate * rule.weight_decay),
        beta1(rule.beta1),
        beta2(rule.beta2),
        rest1(1 - rule.beta1),
        rest2(1 - rule.beta2),
        epsilon(larger<T>(rule.epsilon, std::numeric_limits<T>::min())) {
    if (rule.method == Method::adam) {
      const auto t = static_cast<double>(number);
      rate = learning_rate * __builtin_sqrt(1 - __builtin_pow(rule.beta2, t)) /
             (1 - __builtin_pow(rule.beta1, t));
    }
  }

  Update without_decay() const {
    Update update = *this;
    update.kept = 1;
    return update;
  }
};

// The packed arrays that an update changes.
template <class T>
struct Learnt {
  T *values, *first_moment, *second_moment;
};

// All rules but Adam begin by multiplying the gradient. A caller may do that to one of its factors.
template <Method method, class T>
PYBP_INLINE Vec<T> with_gain(const Update<T>& u, Vec<T> gradient) {
  return method == Method::adam ? gradient : gradient * -u.rate;
}

// Updates the vector of weights at `index`, and returns it. Its gradient g has been through
// with_gain.
template <Method method, class T>
PYBP_INLINE Vec<T> update_vector(const Update<T>& u, const Learnt<T>& learnt, Size index,
                                 Vec<T> g) {
  using V = Vec<T>;
  V change;
  if constexpr (method == Method::sgd) {
    change = g;
  } else if constexpr (method == Method::adam) {
    const V mean = fma(V(u.beta1), load(learnt.first_moment + index), g * u.rest1);
    const V square = fma(V(u.beta2), load(learnt.second_moment + index), g * u.rest2 * g);
    store(learnt.first_moment + index, mean);
    store(learnt.second_moment + index, square);
    change = mean * (-2 * u.rate) / twice_root_plus(square, u.epsilon);
  } else {
    const V velocity = fma(V(u.beta1), load(learnt.first_moment + index), g);
    store(learnt.first_moment + index, velocity);
    change = method == Method::nesterov ? fma(V(u.beta1), velocity, g) : velocity;
  }
  const V value = load(learnt.values + index);
  const V updated = u.kept == 1 ? value + change : fma(V(u.kept), value, change);
  store(learnt.values + index, updated);
  return updated;
}

template <Method method>
struct MethodConstant {
  static constexpr Method value = method;
};

// Calls function(MethodConstant<method>).
template <class Function>
PYBP_INLINE void with_method(Method method, Function function) {
  switch (method) {
    case Method::sgd:
      return function(MethodConstant<Method::sgd>());
    case Method::momentum:
      return function(MethodConstant<Method::momentum>());
    case Method::nesterov:
      return function(MethodConstant<Method::nesterov>());
    case Method::adam:
      return function(MethodConstant<Method::adam>());
  }
}

// Updates `count` weights from `offset` on.
template <class T>
PYBP_NOINLINE void update_run(Method method, Update<T> update, Learnt<T> learnt, Size offset,
                              Size count, const T* gradient) {
  with_method(method, [&](auto constant) PYBP_LAMBDA_INLINE {
    for (Size i = 0; i < count; i += lanes<T>) {
      // Other threads have read these values in the forward pass.
      prefetch_to_write(learnt.values + offset + i + 32 * lanes<T>);
      update_vector<constant.value>(update, learnt, offset + i,
                                    with_gain<constant.value>(update, load(gradient + i)));
    }
  });
}

// Adds the gradient of l2 / 2 * sum(w^2), and returns sum(w^2).
template <class T>
PYBP_NOINLINE double add_l2(T l2, const T* values, Size count, T* gradient) {
  Vec<T> squares(0);
  for (Size i = 0; i < count; i += lanes<T>) {
    const Vec<T> value = load(values + i);
    store(gradient + i, fma(Vec<T>(l2), value, load(gradient + i)));
    squares += value * value;
  }
  return reduce_add(squares);
}

// Scales the gradient, then limits each element to +-limit, unless the limit is zero.
template <class T>
PYBP_NOINLINE void clip(T scale, T limit, Size count, T* gradient) {
  if (limit == 0) limit = std::numeric_limits<T>::infinity();
  for (Size i = 0; i < count; i += lanes<T>) {
    store(gradient + i, clamp(load(gradient + i) * scale, -limit, limit));
  }
}

}  // namespace pybp::PYBP_ISA
