// Between rows of one byte per bit and words that hold the same bit of many rows.
// A plane has a byte for each position, of 8 rows; a slot has a 64-bit word, of 64 rows.
#pragma once

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

using Bytes = Vec<uint8_t>;

// Returns whether every byte was 0 or 1.
inline bool rows_to_plane(const uint8_t* rows, Size stride, Size frames, Size count,
                          uint8_t* plane) {
  Bytes seen(0);
  const auto merged = [&](auto read) PYBP_LAMBDA_INLINE {
    Bytes bits(0);
    for (Size frame = frames - 1; frame >= 0; --frame) {
      const Bytes row = read(rows + frame * stride);
      seen |= row;
      bits = bits + bits + row;
    }
    return bits;
  };
  Size i = 0;
  for (; i + lanes<uint8_t> <= count; i += lanes<uint8_t>) {
    store(plane + i, merged([&](const uint8_t* row) { return load(row + i); }));
  }
  if (const Size rest = count - i; rest > 0) {
    store_first(plane + i, merged([&](const uint8_t* row) { return load_first(row + i, rest); }),
                rest);
  }
  return all(seen <= Bytes(1));
}

inline void plane_to_rows(const uint8_t* plane, Size count, uint8_t* rows, Size stride,
                          Size frames) {
  for (int frame = 0; frame < frames; ++frame) {
    const auto bit = [frame](Bytes bits) PYBP_LAMBDA_INLINE {
      return bitwise_cast<uint8_t>(bitwise_cast<uint64_t>(bits) >> frame) & Bytes(1);
    };
    transform(rows + frame * stride, count, bit, plane);
  }
}

// A stretch of 8 planes, short enough for the first-level cache.
struct Planes {
  static constexpr Size length = 2048;
  static constexpr Size width = lanes<uint64_t>;
  alignas(64) uint64_t words[8][length / 8];

  uint8_t* plane(Size index) { return reinterpret_cast<uint8_t*>(words[index]); }

  // Word w of plane j now holds slot 8 w + j. Doing it again undoes it.
  void transpose_bytes(Size count) {
    constexpr uint64_t low_parts[] = {0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff};
    for (Size at = 0; 8 * at < count; at += width) {
      Vec<uint64_t> row[8];
      PYBP_UNROLL
      for (int j = 0; j < 8; ++j) row[j] = load(words[j] + at);
      PYBP_UNROLL
      for (int level = 0; level < 3; ++level) {
        const int apart = 1 << level;
        PYBP_UNROLL
        for (int j = 0; j < 8; ++j) {
          if ((j & apart) != 0) continue;
          const auto change = ((row[j] >> (8 * apart)) ^ row[j + apart]) & low_parts[level];
          row[j] ^= change << (8 * apart);
          row[j + apart] ^= change;
        }
      }
      PYBP_UNROLL
      for (int j = 0; j < 8; ++j) store(words[j] + at, row[j]);
    }
  }

  // Calls visit(position, word) for the first `count` slots.
  template <class Visit>
  PYBP_INLINE void each_slot(Size count, Visit visit) {
    for (Size at = 0; at < count / 8; ++at) {
      PYBP_UNROLL
      for (Size j = 0; j < 8; ++j) visit(8 * at + j, words[j][at]);
    }
    for (Size j = 0; j < count % 8; ++j) visit(count / 8 * 8 + j, words[j][count / 8]);
  }
};

// Returns whether every byte was 0 or 1. Bits past `frames` are zero.
inline bool rows_to_slots(const uint8_t* rows, Size frames, Size count, uint64_t* slot) {
  bool binary = true;
  Planes planes;
  for (Size begin = 0; begin < count; begin += Planes::length) {
    const Size length = smaller(count - begin, Planes::length);
    for (Size index = 0; index < 8; ++index) {
      const Size first = smaller(8 * index, frames);
      binary &= rows_to_plane(rows + (first < frames ? first * count + begin : 0), count,
                              smaller<Size>(frames - first, 8), length, planes.plane(index));
    }
    planes.transpose_bytes(length);
    planes.each_slot(length, [&](Size i, uint64_t word) { slot[begin + i] = word; });
  }
  return binary;
}

inline void slots_to_rows(const uint64_t* slot, Size count, uint8_t* rows, Size frames) {
  Planes planes;
  for (Size begin = 0; begin < count; begin += Planes::length) {
    const Size length = smaller(count - begin, Planes::length);
    planes.each_slot(length, [&](Size i, uint64_t& word) { word = slot[begin + i]; });
    planes.transpose_bytes(length);
    for (Size first = 0; first < frames; first += 8) {
      plane_to_rows(planes.plane(first / 8), length, rows + first * count + begin, count,
                    smaller<Size>(frames - first, 8));
    }
  }
}

}  // namespace pybp::PYBP_ISA
