// Chooses the instruction set whose kernels run.
#pragma once

#include <vector>

#include "core/kernel_table.hpp"

namespace pybp {

// Those compiled in that this processor runs, narrowest first.
std::vector<Isa> available_isas();
Isa active_isa();
void set_active_isa(Isa isa);
// The active set, for work that leaves much of a 512-bit vector empty: AVX2 in place of AVX-512 on
// a processor that runs such a vector as two halves.
Isa isa_for_narrow_work();

// Fetch a table once per job: another thread may switch the set at any time.
template <class Table>
const Table& kernels(Isa isa = active_isa()) {
  switch (isa) {
#ifdef PYBP_HAS_AVX512
    case Isa::avx512:
      return kernel_table<Table, Isa::avx512>();
#endif
#ifdef PYBP_HAS_AVX2
    case Isa::avx2:
      return kernel_table<Table, Isa::avx2>();
#endif
#ifdef PYBP_HAS_BASELINE
    case Isa::baseline:
      return kernel_table<Table, Isa::baseline>();
#endif
    default:
      __builtin_unreachable();
  }
}

}  // namespace pybp
