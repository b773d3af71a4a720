#include "core/ops.hpp"

#include "kernels/nn/sigmoid.hpp"

namespace pybp::PYBP_ISA {
namespace {

template <class T, class Function, class... Inputs>
PYBP_INLINE void apply(T* out, Size count, bool past_cache, Function function,
                       const Inputs*... in) {
  // An output that is also an input is in the cache already.
  if (past_cache && ((in != out) && ...))
    transform_past_cache(out, count, function, in...);
  else
    transform(out, count, function, in...);
}

template <class T>
void sigmoid_array(const T* x, T* out, Size count, bool past_cache) {
  apply(out, count, past_cache, [](Vec<T> value) PYBP_LAMBDA_INLINE { return sigmoid(value); }, x);
}

template <class T>
void sigmoid_backward_array(const T* y, const T* grad, T* out, Size count, bool past_cache) {
  apply(
      out, count, past_cache,
      [](Vec<T> a, Vec<T> b) PYBP_LAMBDA_INLINE { return sigmoid_backward(a, b); }, y, grad);
}

template <class T>
constexpr OpsKernels<T> table{sigmoid_array<T>, sigmoid_backward_array<T>};

}  // namespace
}  // namespace pybp::PYBP_ISA

PYBP_EXPORT_KERNELS(OpsKernels<float>, table<float>)
PYBP_EXPORT_KERNELS(OpsKernels<double>, table<double>)
