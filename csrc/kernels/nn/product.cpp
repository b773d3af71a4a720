#include "kernels/nn/product.hpp"

#include "kernels/nn/activations.hpp"

namespace pybp::PYBP_ISA {
namespace {

// Calls function(i, j) for each vector of a tile, fully unrolled.
template <Size rows, Size vectors, class Function>
PYBP_INLINE void for_tile(Function function) {
  PYBP_UNROLL
  for (Size i = 0; i < rows; ++i) {
    PYBP_UNROLL
    for (Size j = 0; j < vectors; ++j) function(i, j);
  }
}

// The tile of c that starts at row `first` stays in registers through the whole depth.
template <class T, bool bfloat16, Size rows, Size vectors>
PYBP_INLINE void multiply_tile(const Product<T>& p, Size first) {
  Vec<T> sums[rows][vectors];
  if (p.start.data) {
    const Matrix<T> start = p.start.from(first);
    for_tile<rows, vectors>(
        [&](Size i, Size j) PYBP_LAMBDA_INLINE { sums[i][j] = load(start.row(i) + j * lanes<T>); });
  } else {
    for_tile<rows, vectors>([&](Size i, Size j) PYBP_LAMBDA_INLINE { sums[i][j] = T(0); });
  }

  const T* a = p.a + first * p.a_row_step;
  const T* b = p.b.data;
  const auto step = [&]() PYBP_LAMBDA_INLINE {
    for_tile<rows, vectors>([&](Size i, Size j) PYBP_LAMBDA_INLINE {
      const Vec<T> left(a[i * p.a_row_step]), right = load(b + j * lanes<T>);
      if constexpr (bfloat16)
        sums[i][j] = bfloat16_dot(left, right, sums[i][j]);
      else
        sums[i][j] = fma(left, right, sums[i][j]);
    });
    a += p.a_depth_step;
    b += p.b.stride;
  };
  Size remaining = p.depth;
  // Only the largest tile has the time to spare.
  if constexpr (rows > 4 && vectors > 1) {
    while (p.lookahead && !p.lookahead->empty() && remaining > 0) {
      Lookahead::Run run = p.lookahead->take(remaining);
      remaining -= run.lines;
      do {
        run.fetch_one();
        step();
      } while (run.lines > 0);
    }
  }
  for (; remaining > 0; --remaining) step();

  const Matrix<T> c = p.c.from(first);
  const auto write = [&](auto finished) PYBP_LAMBDA_INLINE {
    for_tile<rows, vectors>([&](Size i, Size j) PYBP_LAMBDA_INLINE {
      store(c.row(i) + j * lanes<T>, finished(sums[i][j], i, j));
    });
  };
  if (p.finish == Finish::none) {
    write([](Vec<T> sum, Size, Size) PYBP_LAMBDA_INLINE { return sum; });
  } else if (p.finish == Finish::relu) {
    write([](Vec<T> sum, Size, Size) PYBP_LAMBDA_INLINE { return relu(sum); });
  } else {
    const Matrix<T> outputs = p.relu_outputs.from(first);
    write([&](Vec<T> sum, Size i, Size j) PYBP_LAMBDA_INLINE {
      return relu_backward(load(outputs.row(i) + j * lanes<T>), sum);
    });
  }
}

template <class T, bool bfloat16, Size rows, Size vectors>
PYBP_NOINLINE Size multiply_tiles(const Product<T>& p, Size first) {
  for (; first + rows <= p.rows; first += rows) multiply_tile<T, bfloat16, rows, vectors>(p, first);
  return first;
}

template <class T, bool bfloat16>
PYBP_INLINE void multiply_panel(const Product<T>& p) {
  with_vector_count<T>(p.width, [&](auto count) {
    constexpr Size vectors = count.value;
    // Three quarters of the registers hold sums. More than 8 rows would run out of pointers.
    constexpr Size tallest = smaller<Size>(8, vector_registers * 3 / 4 / vectors);
    Size done = 0;
    if (p.rows >= tallest) done = multiply_tiles<T, bfloat16, tallest, vectors>(p, done);
    if (p.rows - done >= 4) done = multiply_tiles<T, bfloat16, 4, vectors>(p, done);
    if (p.rows - done >= 2) done = multiply_tiles<T, bfloat16, 2, vectors>(p, done);
    if (p.rows - done >= 1) multiply_tiles<T, bfloat16, 1, vectors>(p, done);
  });
}

}  // namespace

template <class T>
void multiply(const Product<T>& product) {
  if constexpr (has_bfloat16<T>) {
    if (product.bfloat16) return multiply_panel<T, true>(product);
  }
  multiply_panel<T, false>(product);
}

template void multiply(const Product<float>&);
template void multiply(const Product<double>&);

}  // namespace pybp::PYBP_ISA
