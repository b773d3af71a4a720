#pragma once

#include "kernels/nn/matrix.hpp"

namespace pybp::PYBP_ISA {

// Hands out memory in whole cache lines. Without memory it only counts, and hands out null.
class Arena {
 public:
  explicit Arena(std::byte* memory) : memory_(memory) {}

  template <class Item>
  Item* take(Size count) {
    std::byte* const start = memory_ ? memory_ + used_ : nullptr;
    used_ += (count * Size{sizeof(Item)} + 63) & -64;
    return reinterpret_cast<Item*>(start);
  }

  template <class T>
  Matrix<T> take_matrix(Size rows, Size columns) {
    Size stride = padded<T>(columns);
    // Rows a power of two apart would compete for a few sets of the cache.
    if (stride * sizeof(T) % 512 == 0) stride += 64 / sizeof(T);
    return {take<T>(rows * stride), stride};
  }

  Size used() const { return used_; }

 private:
  std::byte* memory_;
  Size used_ = 0;
};

}  // namespace pybp::PYBP_ISA
