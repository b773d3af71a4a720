// How the runtime reaches code that is compiled once per instruction set.
//
// A table is a struct of function pointers. Its header names it with PYBP_KERNEL_TABLE, one file
// under kernels/ fills it and ends with PYBP_EXPORT_KERNELS, and the runtime calls
// kernels<Table>().
#pragma once

#include <cstddef>

namespace pybp {

using Size = std::ptrdiff_t;

enum class Isa { baseline, avx2, avx512 };

template <class Table, Isa isa>
const Table& kernel_table();

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PYBP_KERNEL_TABLE(Table)                     \
  template <>                                        \
  const Table& kernel_table<Table, Isa::baseline>(); \
  template <>                                        \
  const Table& kernel_table<Table, Isa::avx2>();     \
  template <>                                        \
  const Table& kernel_table<Table, Isa::avx512>()

// Used outside any namespace. `table` is a constant in pybp::PYBP_ISA.
#define PYBP_EXPORT_KERNELS(Table, table)             \
  namespace pybp {                                    \
  template <>                                         \
  const Table& kernel_table<Table, Isa::PYBP_ISA>() { \
    return PYBP_ISA::table;                           \
  }                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace pybp
