// The weights' gradient in a network of sequences, where a chunk has thousands of rows.
#pragma once

#include "kernels/nn/embedding.hpp"
#include "kernels/nn/patches.hpp"

namespace pybp::PYBP_ISA {

// Their part of the packed arrays.
template <class T>
Range extent_of(PatchSpan<T> patches) {
  if (patches.first == patches.last) return {0, 0};
  return {patches.first->offset, patches.last[-1].offset + patches.last[-1].size()};
}

template <class T>
void clear_gradient(const Model<T>& model, PatchSpan<T> patches) {
  const Range owned = extent_of(patches);
  std::memset(model.gradient + owned.begin, 0, owned.size() * sizeof(T));
}

// While a panel takes these rows, the deltas of the thread's next panel arrive or, after its last
// panel of these weights, the next rows.
template <class T>
void look_past_panel(const Patch<T>& patch, PatchSpan<T> own, Range rows, Lookahead& lookahead) {
  const Weights<T>& weights = *patch.weights;
  Size column = patch.column + patch.width;
  const bool is_last = column >= weights.outputs ||
                       (own.last[-1].weights == &weights && own.last[-1].column < column);
  const Size row = is_last ? rows.end : rows.begin;
  if (is_last) column = own.first->weights == &weights ? own.first->column : 0;
  lookahead.clear();
  for (Size i = 0; i < weights.values.width(column); i += cache_line / sizeof(T)) {
    lookahead.add_run(weights.deltas.row(row) + column + i, rows.size(),
                      weights.deltas.stride * sizeof(T));
  }
  if (is_last)
    lookahead.add(weights.sources.row(row), rows.size() * weights.sources.stride * sizeof(T));
}

// Adds the chunk's gradient to the model's, for these patches. Gives up if interrupted.
template <class T>
PYBP_NOINLINE void add_step_gradient(const Model<T>& model, const Share<T>& share,
                                     PatchSpan<T> patches, Lookahead& lookahead) {
  const Size most_rows = share.totals[model.depth()];
  if (model.layers[1].kind == LayerKind::embedding) {
    add_embedding_gradient(model, model.layers[1], most_rows, extent_of(patches));
  }
  // All patches take a block of rows while it is in the cache.
  constexpr Size block = 128;
  for (Size row = 0; row < most_rows; row += block) {
    for (const Patch<T>& patch : patches) {
      const Range rows{row, smaller(row + block, share.totals[patch.weights->level])};
      if (rows.size() <= 0 || !patch.weights->sources.data) continue;
      if (patch.row == 0) look_past_panel(patch, patches, rows, lookahead);
      find_gradient(patch, {}, rows, true, model.gradient + patch.offset, lookahead);
    }
    if (share.worker->interrupted()) return;
  }
}

}  // namespace pybp::PYBP_ISA
