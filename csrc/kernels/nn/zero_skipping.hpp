// The product for a left operand with many zeros, as ReLU and dropout leave in outputs and deltas.
//
// Rows go in pairs, which leave out each term that is zero in both. The other terms keep their
// order, so the result is that of the plain product, and the choice between the two is free.
// A pair loads a row of b for few multiplications, so it takes b in blocks that fit the L1 cache.
#pragma once

#include "kernels/nn/tile.hpp"

namespace pybp::PYBP_ISA {

// With narrower panels, a pair has too few sums to hide the latency of their additions.
constexpr bool can_skip_zeros = panel_vectors >= 4;

// A bit for each step of a block along the depth.
using Terms = uint64_t;
constexpr Size block_depth = 64;

template <class T>
PYBP_INLINE Mask<IntegerLike<T>> is_nonzero(Vec<T> x) {
  return bitwise_cast<IntegerLike<T>>(x) != IntegerLike<T>(0);
}

// Judges by a few vectors along a diagonal of a.
template <class T>
PYBP_INLINE bool pays_to_skip_zeros(const Product<T>& p) {
  constexpr Size probes = 8;
  if (p.width < panel_width<T> || p.rows < 16 || p.depth < 32) return false;
  if (all(is_nonzero(load(p.a.row(0))))) return false;
  const Size vectors = (p.transposed ? p.rows : p.depth) / lanes<T>;
  Size nonzeros = 0;
  for (Size i = 0; i < probes; ++i) {
    const Vec<T> probe = load(p.a.row(i) + vectors * i / probes * lanes<T>);
    nonzeros += __builtin_popcountll(is_nonzero(probe).mask());
  }
  // Reading down columns is slow if each step is on another page.
  const bool is_far = p.transposed && (p.a.list || p.a.stride * Size{sizeof(T)} >= 4096);
  return 3 * nonzeros < (is_far ? 1 : 2) * probes * lanes<T>;
}

// The terms that these two rows need.
template <class T>
PYBP_INLINE Terms terms_of_rows(const T* upper, const T* lower, Size depth) {
  Terms terms = 0;
  const auto look = [&](Size columns) PYBP_LAMBDA_INLINE {
    PYBP_UNROLL
    for (Size k = 0; k < block_depth; k += lanes<T>) {
      terms |= is_nonzero(load_within(upper, k, columns) | load_within(lower, k, columns)).mask()
               << k;
    }
  };
  if (depth == block_depth)
    look(block_depth);
  else
    look(depth);
  return terms;
}

// The same for each pair among the first `lanes` columns of a transposed operand.
template <class T>
PYBP_INLINE void find_terms_of_columns(Rows<T> a, Size depth, Size columns, Terms* terms) {
  using Word = std::make_unsigned_t<IntegerLike<T>>;
  constexpr Size word_bits = 8 * sizeof(Word);
  for (Size pair = 0; pair < lanes<T> / 2; ++pair) terms[pair] = 0;
  for (Size first = 0; first < depth; first += word_bits) {
    Vec<Word> words(0), bit(1);
    const Size end = smaller(first + word_bits, depth);
#pragma GCC unroll 4
    for (Size k = first; k < end; ++k, bit += bit) {
      const auto is_needed = batch_bool_cast<Word>(is_nonzero(load_within(a.row(k), 0, columns)));
      words = select(is_needed, words | bit, words);
    }
    Word of_column[lanes<T>];
    store(of_column, words);
    for (Size pair = 0; pair < lanes<T> / 2; ++pair) {
      terms[pair] |= Terms{of_column[2 * pair] | of_column[2 * pair + 1]} << first;
    }
  }
}

// Adds these steps of the depth to an even number of rows.
template <class T, Walk walk>
PYBP_NOINLINE void multiply_block(const Product<T>& p, Range rows, Range steps) {
  constexpr bool transposed = walk != Walk::along;
  constexpr Size rows_ahead = 6, lookahead_lines = 16;
  const Rows<T> a = transposed ? p.a.from(steps.begin) : p.a.from(0, steps.begin);
  const Matrix<T> b = p.b.from(steps.begin), start = steps.begin == 0 ? p.start : p.c;
  const Finish finish = !transposed && steps.end == p.depth ? p.finish : Finish::none;

  // A pair's terms are found ahead of time, as all its loads wait for them.
  Terms coming[lanes<T> / 2] = {};
  const auto find_terms_of = [&](Size row) PYBP_LAMBDA_INLINE {
    coming[0] = terms_of_rows(a.row(row), a.row(row + 1), steps.size());
  };
  if constexpr (!transposed) find_terms_of(rows.begin);
  for (Size row = rows.begin; row < rows.end; row += 2) {
    Terms terms = 0;
    if constexpr (transposed) {
      const Size place = row & (lanes<T> - 1);
      if (place == 0) find_terms_of_columns(a.from(0, row), steps.size(), p.rows - row, coming);
      terms = coming[place / 2];
    } else {
      terms = coming[0];
      if (row + 2 < rows.end) find_terms_of(row + 2);
      if (row + rows_ahead < rows.end) {
        for (Size k = 0; k < block_depth; k += cache_line / sizeof(T)) {
          __builtin_prefetch(a.row(row + rows_ahead) + k);
          __builtin_prefetch(a.row(row + rows_ahead + 1) + k);
        }
      }
    }
    if (p.lookahead) p.lookahead->fetch(lookahead_lines);
    Tile<T, false, 2, panel_vectors> tile(start, row);
    const TileOperand<T, walk, 2> pair(a, row, steps.size());
    for (; terms != 0; terms &= terms - 1) {
      const Size k = __builtin_ctzll(terms);
      tile.add_term(pair.at(k), b.row(k));
    }
    tile.write(p, row, finish);
  }
}

// Returns the number of rows done, which leaves out an odd last one.
template <class T, Walk walk>
PYBP_INLINE Size multiply_skipping_zeros(const Product<T>& p) {
  constexpr Size block_rows = 256;
  const Size even_rows = p.rows & -2;
  for (Size row = 0; row < even_rows; row += block_rows) {
    for (Size step = 0; step < p.depth; step += block_depth) {
      multiply_block<T, walk>(p, {row, smaller(row + block_rows, even_rows)},
                              {step, smaller(step + block_depth, p.depth)});
    }
  }
  return even_rows;
}

}  // namespace pybp::PYBP_ISA
