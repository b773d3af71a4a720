#include "core/ops.hpp"

#include "kernels/nn/sigmoid.hpp"

namespace pybp::PYBP_ISA {
namespace {

template <class T>
void sigmoid_array(const T* x, T* out, Size count) {
  transform(out, count, [](Vec<T> value) PYBP_LAMBDA_INLINE { return sigmoid(value); }, x);
}

template <class T>
void sigmoid_backward_array(const T* y, const T* grad, T* out, Size count) {
  transform(
      out, count, [](Vec<T> a, Vec<T> b) PYBP_LAMBDA_INLINE { return sigmoid_backward(a, b); }, y,
      grad);
}

template <class T>
constexpr OpsKernels<T> table{sigmoid_array<T>, sigmoid_backward_array<T>};

}  // namespace
}  // namespace pybp::PYBP_ISA

PYBP_EXPORT_KERNELS(OpsKernels<float>, table<float>)
PYBP_EXPORT_KERNELS(OpsKernels<double>, table<double>)
