// Checked access to NumPy arrays. The Python layer converts and explains; these checks only make
// sure that no call can reach outside an array.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <string>

#include "core/kernel_table.hpp"

namespace pybp {

namespace py = pybind11;

// Whether `object` is a C-ordered, aligned array of T.
template <class T>
bool is_array_of(py::handle object) {
  if (!py::isinstance<py::array>(object)) return false;
  const auto* array = py::detail::array_proxy(object.ptr());
  constexpr int wanted = int{py::array::c_style} | int{py::detail::npy_api::NPY_ARRAY_ALIGNED_};
  if ((array->flags & wanted) != wanted) return false;
  // NumPy's usual dtype objects are singletons, which spares the slow comparison.
  static PyObject* const usual = py::dtype::of<T>().release().ptr();
  return array->descr == usual || py::isinstance<py::array_t<T>>(object);
}

// Borrows the elements of an array that outlives the view. A const T allows read-only arrays.
template <class T>
struct View {
  T* data = nullptr;
  Size size = 0;

  View() = default;

  // With `expected` at zero or more, the array must have that many elements.
  explicit View(py::handle object, Size expected = -1) {
    if (!is_array_of<std::remove_const_t<T>>(object)) {
      throw py::type_error("expected a C-ordered array of " +
                           std::string(py::str(py::dtype::of<std::remove_const_t<T>>())));
    }
    auto array = py::reinterpret_borrow<py::array>(object);
    size = array.size();
    if (expected >= 0 && size != expected) {
      throw py::value_error("expected " + std::to_string(expected) + " elements, got " +
                            std::to_string(size));
    }
    if constexpr (std::is_const_v<T>)
      data = static_cast<T*>(array.data());
    else
      data = static_cast<T*>(array.mutable_data());
  }

  // None gives a null view.
  static View optional(py::handle object, Size expected = -1) {
    return object.is_none() ? View() : View(object, expected);
  }
};

}  // namespace pybp
