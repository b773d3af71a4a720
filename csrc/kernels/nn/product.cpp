#include "kernels/nn/product.hpp"

#include "kernels/nn/tile.hpp"
#include "kernels/nn/zero_skipping.hpp"

namespace pybp::PYBP_ISA {
namespace {

// The tile of c that starts at row `first` stays in registers through the whole depth.
template <class T, bool bfloat16, Walk walk, Size rows, Size vectors>
PYBP_INLINE void multiply_tile(const Product<T>& p, Size first) {
  Tile<T, bfloat16, rows, vectors> tile(p.start, first);
  const TileOperand<T, walk, rows> a(p.a, first, p.depth);
  const T* b = p.b.data;
  Size k = 0;
  const auto step = [&]() PYBP_LAMBDA_INLINE {
    if constexpr (vectors > 1) a.prefetch_beyond(k);
    tile.add_term(a.at(k++), b);
    b += p.b.stride;
  };
  // Only the largest tile has the time to spare.
  if constexpr (rows > 4 && vectors > 1) {
    while (p.lookahead && !p.lookahead->empty() && k < p.depth) {
      Lookahead::Run run = p.lookahead->take(p.depth - k);
      run.template fetch<walk == Walk::along ? Cache::l1 : Cache::l2>(step);
    }
  }
  while (k < p.depth) step();
  tile.write(p, first, walk == Walk::along ? p.finish : Finish::none);
}

template <class T, bool bfloat16, Walk walk, Size rows, Size vectors>
PYBP_NOINLINE Size multiply_tiles(const Product<T>& p, Size first, Size end) {
  for (; first + rows <= end; first += rows) {
    multiply_tile<T, bfloat16, walk, rows, vectors>(p, first);
  }
  return first;
}

template <class T, bool bfloat16, Walk walk>
PYBP_INLINE void multiply_panel(const Product<T>& p) {
  Size done = 0;
  if constexpr (can_skip_zeros && !bfloat16) {
    if (pays_to_skip_zeros(p)) done = multiply_skipping_zeros<T, walk>(p);
  }
  with_vector_count<T>(p.width, [&](auto count) {
    constexpr Size vectors = count.value;
    const auto tiles_of = [&](auto rows, Size end) {
      if (end - done < rows.value) return;
      done = multiply_tiles<T, bfloat16, walk, rows.value, vectors>(p, done, end);
    };
    // Three quarters of the registers hold sums. More than 8 rows would run out of pointers.
    constexpr Size tallest = smaller<Size>(8, vector_registers * 3 / 4 / vectors);
    // Two tiles of 4 rows are quicker than one of 6 and one of 2.
    tiles_of(Constant<tallest>(), p.rows - (tallest == 6 && (p.rows - done) % 6 == 2 ? 8 : 0));
    tiles_of(Constant<4>(), p.rows);
    tiles_of(Constant<2>(), p.rows);
    tiles_of(Constant<1>(), p.rows);
  });
}

template <class T, bool bfloat16>
PYBP_INLINE void multiply_as(const Product<T>& p) {
  if (!p.transposed) return multiply_panel<T, bfloat16, Walk::along>(p);
  // Rounded operands are copies, and so have no list.
  if constexpr (!bfloat16) {
    if (p.a.list) return multiply_panel<T, false, Walk::down_list>(p);
  }
  multiply_panel<T, bfloat16, Walk::down>(p);
}

}  // namespace

template <class T>
void multiply(const Product<T>& product) {
  if constexpr (has_bfloat16<T>) {
    if (product.bfloat16) return multiply_as<T, true>(product);
  }
  multiply_as<T, false>(product);
}

template void multiply(const Product<float>&);
template void multiply(const Product<double>&);

}  // namespace pybp::PYBP_ISA
