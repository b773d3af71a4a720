// A product over all the panels of a matrix, in an order that suits the caches.
#pragma once

#include "kernels/nn/prefetching.hpp"
#include "kernels/nn/product.hpp"

namespace pybp::PYBP_ISA {

// `whole` describes the product but for b, start and width. The last row of `biases`, if there are
// any, is the start.
template <class T>
PYBP_INLINE void multiply_panels(const Product<T>& whole, const Panels<T>& b,
                                 const Panels<T>* biases) {
  const bool is_large = b.rows * b.columns * Size{sizeof(T)} > cached_bytes;
  // A slice of a packed panel must stay in the L2 cache beside the next. A plain matrix comes
  // quickest from memory as a few rows at a time, read from end to end.
  const Size large_slice = b.stride == 0 ? 1024 : whole.rows < 8 ? 16 : 64;
  const Size slice = is_large ? large_slice : whole.depth;
  Product<T> part = whole;
  for (Size done = 0; done < whole.depth; done += slice) {
    part.depth = smaller(slice, whole.depth - done);
    part.a = whole.a.from(0, done);
    const bool is_last = done + slice >= whole.depth;
    part.finish = is_last ? whole.finish : Finish::none;
    for (Size column = 0; column < b.columns; column += panel_width<T>) {
      part.width = b.width(column);
      part.b = b.panel(column).from(done);
      part.c = whole.c.from(0, column);
      if (whole.relu_outputs.data) part.relu_outputs = whole.relu_outputs.from(0, column);
      if (done > 0)
        part.start = part.c;
      else if (biases)
        part.start = {biases->panel(column).row(biases->rows - 1), 0};
      if (is_large && b.stride == 0 && whole.lookahead) {
        look_to_next_slice(b, column, {done, done + part.depth}, *whole.lookahead);
      }
      multiply(part);
    }
  }
}

}  // namespace pybp::PYBP_ISA
