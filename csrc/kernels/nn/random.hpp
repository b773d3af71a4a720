// Counter-based randomness: every number is a hash of the seed and of where it is used. There is no
// state to store, and no result depends on which thread asks.
#pragma once

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

// Output `index` of SplitMix64 (Steele, Lea and Flood, 2014) started at `key`.
inline uint64_t derive_key(uint64_t key, uint64_t index) {
  uint64_t x = key + (index + 1) * 0x9E3779B97F4A7C15U;
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31U);
}

// The like in 32 bits, which vectorises, with MurmurHash3's finaliser.
inline uint32_t random_word(uint64_t key, uint32_t index) {
  uint32_t x = static_cast<uint32_t>(key) + index * 0x9E3779B9U;
  x = (x ^ (x >> 16U)) * 0x85EBCA6BU;
  x = (x ^ (x >> 13U) ^ static_cast<uint32_t>(key >> 32U)) * 0xC2B2AE35U;
  return x ^ (x >> 16U);
}

// Fisher and Yates's shuffle, inside out: extends an order of `begin` rows to `end`.
// Null `rows` stand for 0, 1, 2, ...
inline void shuffle(const int64_t* rows, Size begin, Size end, uint64_t key, int64_t* order) {
  for (Size i = begin; i < end; ++i) {
    const double uniform =
        static_cast<double>(static_cast<Size>(derive_key(key, i) >> 11U)) * 0x1p-53;
    const auto other = static_cast<Size>(uniform * static_cast<double>(i + 1));
    order[i] = order[other];
    order[other] = rows ? rows[i] : i;
  }
}

}  // namespace pybp::PYBP_ISA
