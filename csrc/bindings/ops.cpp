#include "core/ops.hpp"

#include <algorithm>
#include <cstdint>

#include "bindings/arrays.hpp"
#include "bindings/gil.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/team.hpp"

namespace pybp {
namespace {

// Below this many elements, releasing the GIL or waking a thread costs more than it gains.
constexpr Size piece_size = Size{1} << 18;

template <class T>
const T* elements(py::handle array) {
  return reinterpret_cast<const T*>(py::detail::array_proxy(array.ptr())->data);
}

// Whether a kernel can read `input` while it writes `out`, element for element.
template <class T>
bool lines_up(py::handle input, const py::array& out) {
  if (!is_array_of<T>(input)) return false;
  const auto* in = py::detail::array_proxy(input.ptr());
  const auto distance =
      std::abs(reinterpret_cast<intptr_t>(in->data) - reinterpret_cast<intptr_t>(out.data()));
  return std::equal(in->dimensions, in->dimensions + in->nd, out.shape(),
                    out.shape() + out.ndim()) &&
         (distance == 0 || distance >= out.size() * Size{sizeof(T)});
}

// Runs the kernel if the arrays are fit for it as they are, and says whether it did.
template <class T, class Kernel, class... Inputs>
bool apply(Kernel OpsKernels<T>::* which, py::handle output, bool is_new, Inputs... inputs) {
  if (!is_array_of<T>(output)) return false;
  auto out = py::reinterpret_borrow<py::array>(output);
  if (!out.writeable() || !(lines_up<T>(inputs, out) && ...)) return false;
  const Kernel kernel = kernels<OpsKernels<T>>().*which;
  T* const result = static_cast<T*>(out.mutable_data());
  const Size count = out.size();
  // The system clears a new array's pages just ahead of the kernel, which leaves them in the cache.
  const bool past_cache = !is_new && outgrows_cache<T>(count);
  const auto piece = [&](Size begin, Size end) {
    kernel(elements<T>(inputs) + begin..., result + begin, end - begin, past_cache);
  };
  if (count <= piece_size) {
    piece(0, count);
  } else {
    const WithoutGil released;
    parallel_for(count, piece_size, piece);
  }
  return true;
}

}  // namespace

void bind_ops(py::module_& module) {
  module.def("sigmoid", [](py::handle x, py::handle out, bool is_new) {
    return apply(&OpsKernels<float>::sigmoid, out, is_new, x) ||
           apply(&OpsKernels<double>::sigmoid, out, is_new, x);
  });
  module.def("sigmoid_backward", [](py::handle y, py::handle grad, py::handle out, bool is_new) {
    return apply(&OpsKernels<float>::sigmoid_backward, out, is_new, y, grad) ||
           apply(&OpsKernels<double>::sigmoid_backward, out, is_new, y, grad);
  });
}

}  // namespace pybp
