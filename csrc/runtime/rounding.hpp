// Kernels have their own copies of these, so that no wide code is shared at link time.
#pragma once

#include "core/kernel_table.hpp"

namespace pybp {

constexpr Size ceil_div(Size count, Size step) { return (count + step - 1) / step; }
constexpr Size round_up(Size count, Size step) { return ceil_div(count, step) * step; }

}  // namespace pybp
