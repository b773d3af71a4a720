// The C functions that pybp/cython_ops.pxd declares. They run without the GIL, on the caller's
// thread.
#include <pybind11/pybind11.h>

#include <new>

#include "core/check_node.hpp"
#include "core/ops.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/workspace.hpp"

namespace py = pybind11;

namespace pybp {
namespace {

// Callers compile these numbers in, so they never change.
enum Status { ok, nan_input, bad_argument, no_memory };
constexpr Rule numbered_rules[] = {Rule::sum_product, Rule::tanh, Rule::gallager_phi,
                                   Rule::min_sum};

constexpr Size max_degree = Size{1} << 22;

template <class T>
void sigmoid(const T* x, T* out, Size count) noexcept {
  kernels<OpsKernels<T>>().sigmoid(x, out, count, outgrows_cache<T>(count));
}

template <class T>
void sigmoid_backward(const T* y, const T* grad, T* out, Size count) noexcept {
  kernels<OpsKernels<T>>().sigmoid_backward(y, grad, out, count, outgrows_cache<T>(count));
}

template <class T>
int check_node(const T* messages, T* out, Size rows, Size degree, int rule, double scale,
               double offset) noexcept {
  if (rows < 0 || degree < 0 || degree > max_degree) return bad_argument;
  if (rule < 0 || rule >= static_cast<int>(std::size(numbered_rules))) return bad_argument;
  const RuleSettings settings{numbered_rules[rule], scale, offset};
  const bool correction_fits = settings.rule == Rule::min_sum
                                   ? 0 < scale && scale <= 1 && 0 <= offset && offset <= 1e6
                                   : scale == 1 && offset == 0;
  if (!correction_fits) return bad_argument;
  if (rows == 0 || degree == 0) return ok;
  try {
    const Workspace workspace(check_node_workspace_bytes(degree));
    const auto update = kernels<CheckNodeKernels<T>>().update;
    return update(settings, messages, out, rows, degree, workspace.data()) ? ok : nan_input;
  } catch (const std::bad_alloc&) {
    return no_memory;
  }
}

}  // namespace

// Cython's table of exported functions: a capsule for each, named by its signature. It numbers the
// versions of a fused function in the order of the types.
void bind_compiled_callers(py::module_& module) {
  const py::dict table;
  const auto add = [&](const char* name, auto* function, const char* signature) {
    table[name] = py::capsule(reinterpret_cast<void*>(function), signature);
  };
#define PYBP_ADD_FUSED(prefix, T)                                                   \
  add(prefix "sigmoid", sigmoid<T>, "void (" #T " const *, " #T " *, Py_ssize_t)"); \
  add(prefix "sigmoid_backward", sigmoid_backward<T>,                               \
      "void (" #T " const *, " #T " const *, " #T " *, Py_ssize_t)");               \
  add(prefix "check_node", check_node<T>,                                           \
      "int (" #T " const *, " #T " *, Py_ssize_t, Py_ssize_t, int, double, double)")
  PYBP_ADD_FUSED("__pyx_fuse_0", float);
  PYBP_ADD_FUSED("__pyx_fuse_1", double);
#undef PYBP_ADD_FUSED
  module.attr("c_functions") = table;
}

}  // namespace pybp
