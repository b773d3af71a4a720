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
  using Bits = xsimd::as_unsigned_integer_t<T>;
  T neutral;  // the posterior that favours neither value

  // A vector whose sign bits are the decisions.
  PYBP_INLINE Vec<T> at(const T* posteriors) const {
    if constexpr (std::is_integral_v<T>)
      return load(posteriors);
    else
      return load(posteriors) - neutral;
  }

  void of_row(const T* posteriors, Size columns, uint8_t* __restrict bits) const {
    const T threshold = std::is_integral_v<T> ? 0 : neutral;
    for (Size i = 0; i < columns; ++i)
      bits[i] = __builtin_bit_cast(IntegerLike<T>, T(posteriors[i] - threshold)) < 0;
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
