// Turns posteriors into bits. The frame layout packs them first, which leaves an eighth as much to
// move out of the lanes.
#pragma once

#include "core/decoder.hpp"
#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

// Packed, eight groups of columns share the top bytes of one group of elements.
constexpr Size packed_group = column_padding, packed_tile = 8 * packed_group;

constexpr Size packed_columns(Size columns) {
  return ceil_div(columns, packed_tile) * packed_group;
}

template <class T>
struct Decisions {
  using Bits = BitsOf<T>;
  T neutral;  // the posterior that favours neither value

  // A vector whose sign bits are the decisions.
  PYBP_INLINE Vec<T> at(const T* posteriors) const {
    if constexpr (std::is_integral_v<T>)
      return load(posteriors);
    else
      return load(posteriors) - neutral;
  }

  // A bit for each lane in which the posteriors at these offsets have odd parity.
  PYBP_INLINE uint64_t failed_checks(const T* posteriors, const int32_t* offsets,
                                     Size degree) const {
    Vec<T> parity(0);
    Size i = 0;
    for (; i + 3 <= degree; i += 3) {
      parity ^= at(posteriors + offsets[i]) ^ at(posteriors + offsets[i + 1]) ^
                at(posteriors + offsets[i + 2]);
    }
    if (i < degree) parity ^= at(posteriors + offsets[i]);
    if (i + 1 < degree) parity ^= at(posteriors + offsets[i + 1]);
    return has_sign(parity).mask();
  }

  // A byte for each of one vector's decisions.
  PYBP_INLINE void store_bits(uint8_t* bits, const T* posteriors) const {
    const auto ones = select(has_sign(at(posteriors)), Vec<T>(1), Vec<T>(0));
    T values[lanes<T>];
    store(values, ones);
    for (Size i = 0; i < lanes<T>; ++i) bits[i] = uint8_t(values[i]);
  }

  // Both sides have a vector for each column.
  void pack(const T* posteriors, Size columns, T* packed) const {
    const Vec<uint32_t> sign = bitwise_cast<uint32_t>(Vec<Bits>(Bits(1) << (8 * sizeof(T) - 1)));
    constexpr Size width = lanes<T>;
    const Decisions self = *this;
    for (Size tile = 0; tile < columns; tile += packed_tile) {
      const Size groups = ceil_div(smaller(packed_tile, columns - tile), packed_group);
      for (Size c = tile; c < tile + packed_group; c += 4, packed += 4 * width) {
        Vec<uint32_t> bytes[4] = {0, 0, 0, 0};
        for (Size group = groups - 1; group >= 0; --group) {
          const T* const from = posteriors + (c + group * packed_group) * width;
          PYBP_UNROLL
          for (Size k = 0; k < 4; ++k)
            bytes[k] = (bytes[k] >> 1) | (bitwise_cast<uint32_t>(self.at(from + k * width)) & sign);
        }
        PYBP_UNROLL
        for (Size k = 0; k < 4; ++k) store(packed + k * width, bitwise_cast<T>(bytes[k]));
      }
    }
  }

  // From one frame's packed columns. Writes up to a whole tile.
  static void unpack(const T* packed, Size columns, uint8_t* __restrict bits) {
    for (Size tile = 0; tile < columns; tile += packed_tile, packed += packed_group) {
      uint8_t bytes[packed_group];
      for (Size i = 0; i < packed_group; ++i)
        bytes[i] = uint8_t(__builtin_bit_cast(Bits, packed[i]) >> (8 * sizeof(T) - 8));
      for (Size i = 0; i < packed_group; i += lanes<uint8_t>) {
        const Vec<uint32_t> words = bitwise_cast<uint32_t>(load(bytes + i));
        PYBP_UNROLL
        for (int group = 0; group < 8; ++group) {
          store(bits + tile + group * packed_group + i,
                bitwise_cast<uint8_t>((words >> (7 - group)) & 0x01010101U));
        }
      }
    }
  }
};

}  // namespace pybp::PYBP_ISA
