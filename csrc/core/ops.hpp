// Element-wise kernels. An output may be one of the inputs, but may not overlap one otherwise.
#pragma once

#include "core/kernel_table.hpp"

namespace pybp {

// Whether an output would leave the cache before anything read it, and so had better pass it by.
template <class T>
constexpr bool outgrows_cache(Size count) {
  return count >= (Size{32} << 20) / Size{sizeof(T)};
}

template <class T>
struct OpsKernels {
  void (*sigmoid)(const T* x, T* out, Size count, bool past_cache);
  void (*sigmoid_backward)(const T* y, const T* grad, T* out, Size count, bool past_cache);
};

PYBP_KERNEL_TABLE(OpsKernels<float>);
PYBP_KERNEL_TABLE(OpsKernels<double>);

}  // namespace pybp
