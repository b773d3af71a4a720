// The two ends of a simulation: drawing messages and counting errors.
#pragma once

#include <cstdint>

#include "core/kernel_table.hpp"
#include "core/random_stream.hpp"

namespace pybp {

struct SimulationKernels {
  // Fills k of an encoder's slots with the messages of frames `first` up to the next multiple
  // of 64.
  void (*draw_messages)(const RandomKey& key, uint64_t first, Size k, uint64_t* slot);

  // The places where a and b differ and `counted` is 1. All three hold bytes of 0 and 1.
  Size (*count_differences)(const uint8_t* a, const uint8_t* b, const uint8_t* counted, Size count);
};

PYBP_KERNEL_TABLE(SimulationKernels);

}  // namespace pybp
