// Element-wise kernels. An output may be one of the inputs, but may not overlap one otherwise.
#pragma once

#include "core/kernel_table.hpp"

namespace pybp {

template <class T>
struct OpsKernels {
  void (*sigmoid)(const T* x, T* out, Size count);
  void (*sigmoid_backward)(const T* y, const T* grad, T* out, Size count);
};

PYBP_KERNEL_TABLE(OpsKernels<float>);
PYBP_KERNEL_TABLE(OpsKernels<double>);

}  // namespace pybp
