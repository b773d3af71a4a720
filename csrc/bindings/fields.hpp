// Reads the fields of the records that Python passes.
#pragma once

#include <initializer_list>
#include <string_view>

#include "bindings/arrays.hpp"

namespace pybp {

template <class Value>
Value field(py::handle record, const char* name) {
  return record.attr(name).cast<Value>();
}

// `names` are in the order of the enumeration.
template <class Enum>
Enum named(py::handle name, std::initializer_list<std::string_view> names) {
  const auto text = name.cast<std::string>();
  int index = 0;
  for (const std::string_view candidate : names) {
    if (candidate == text) return static_cast<Enum>(index);
    ++index;
  }
  throw py::value_error("unknown name: " + text);
}

}  // namespace pybp
