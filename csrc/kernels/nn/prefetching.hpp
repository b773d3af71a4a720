// What to put in the lookahead, at each stage of a batch. None of this changes a result.
#pragma once

#include "kernels/nn/model.hpp"

namespace pybp::PYBP_ISA {

// Data of this size is taken to stay in a core's own caches while it is in use.
constexpr Size cached_bytes = Size{512} * 1024;
constexpr Size rows_to_prefetch = 24;

template <class T>
Size parameter_bytes(const Model<T>& model) {
  return model.job->architecture.parameter_count * sizeof(T);
}

// Zero unless the rows are contiguous, and too long for `gather` to prefetch by itself.
template <class T>
Size long_row_bytes(const Model<T>& model) {
  const Size step = model.job->samples.inputs.column_stride;
  const Size bytes = model.job->architecture.inputs() * step;
  return step <= 8 && bytes > 512 ? bytes : 0;
}

// Long rows go through the layers a few at a time, while the next few are fetched. That would not
// pay if each pass had to fetch the weights again.
template <class T>
Size rows_per_block(const Model<T>& model) {
  const bool pays = long_row_bytes(model) > 0 && parameter_bytes(model) <= cached_bytes;
  return pays ? rows_to_prefetch : model.chunk_rows;
}

template <class T>
PYBP_INLINE void look_to_inputs(const Model<T>& model, Selection next, Lookahead& lookahead) {
  lookahead.clear();
  const Size bytes = long_row_bytes(model);
  if (bytes == 0) return;
  const Table& table = model.job->samples.inputs;
  for (Size i = 0; i < smaller(rows_to_prefetch, next.remaining()); ++i) {
    lookahead.add(table.data + next.row(i) * table.row_stride, bytes + cache_line - 1);
  }
}

template <class T>
PYBP_INLINE void look_to_next_panel(const Panels<T>& panels, Size column, Lookahead* lookahead) {
  const Size next = column + panel_width<T>;
  if (!lookahead || panels.stride != 0 || next >= panels.columns) return;
  if (panels.rows * panels.columns * Size{sizeof(T)} <= cached_bytes) return;
  lookahead->clear();
  lookahead->add(panels.panel(next).data, panels.rows * panels.width(next) * sizeof(T));
}

// While a patch's gradient is being found, the next patch's sources arrive, and then all that the
// update touches.
template <class T>
PYBP_INLINE void look_to_update(const Model<T>& model, const Patch<T>& patch, Size samples,
                                Lookahead& lookahead) {
  lookahead.clear();
  if (4 * parameter_bytes(model) <= cached_bytes || patch.is_bias()) return;
  const Weights<T>& weights = *patch.weights;
  const Size next = patch.row + patch.rows;
  const Matrix<T> sources =
      weights.is_rounded() ? weights.rounded_sources.row_pairs : weights.sources;

  const Size depth = weights.is_rounded() ? samples / 2 : samples;
  for (Size i = next; i < smaller(next + patch_rows, weights.inputs); i += cache_line / sizeof(T)) {
    lookahead.add_strided(sources.data + i, depth, sources.stride * sizeof(T));
  }
  const Size bytes = patch.size() * sizeof(T);
  lookahead.add(model.values + patch.offset, bytes);
  for (const T* const moment : model.moments) {
    if (moment) lookahead.add(moment + patch.offset, bytes);
  }
  if (weights.is_rounded()) {
    lookahead.add(weights.rounded_values.panel(patch.column).row(patch.row / 2), bytes / 2);
  }
}

}  // namespace pybp::PYBP_ISA
