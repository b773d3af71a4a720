// What to put in the lookahead, at each stage of a batch. None of this changes a result.
#pragma once

#include "kernels/nn/model.hpp"

namespace pybp::PYBP_ISA {

// Data of this size is taken to stay in a core's own caches while it is in use.
constexpr Size cached_bytes = Size{512} * 1024;
constexpr Size long_rows_to_prefetch = 24;

template <class T>
Size parameter_bytes(const Model<T>& model) {
  return model.job->architecture.parameter_count * sizeof(T);
}

// Zero if a row is scattered.
inline Size row_bytes(const Table& table, Size columns) {
  return table.column_stride > 0 && table.column_stride <= 8 ? columns * table.column_stride : 0;
}

template <class T>
bool has_long_rows(const Model<T>& model) {
  return row_bytes(model.job->samples.inputs, model.job->architecture.inputs()) > 512;
}

// Long rows go through the layers a few at a time, while the next few are fetched. That would not
// pay if each pass had to fetch the weights again.
template <class T>
Size rows_per_block(const Model<T>& model, Size weights, Size few = long_rows_to_prefetch) {
  const bool pays = has_long_rows(model) && weights * Size{sizeof(T)} <= cached_bytes;
  return pays ? few : model.chunk_rows;
}

// The samples that this thread takes next, while it finds so many columns of the first layer.
template <class T>
PYBP_INLINE void look_to_inputs(const Model<T>& model, Selection next, Size count, Size columns,
                                Lookahead& lookahead) {
  lookahead.clear();
  const Samples<T>& samples = model.job->samples;
  const Table& table = samples.inputs;
  const Size bytes = row_bytes(table, model.job->architecture.inputs());
  count = smaller(count, next.remaining());
  const int64_t* const rows = next.order && count > 0 ? next.order + next.first : nullptr;
  if (has_long_rows(model)) {
    count = smaller(count, long_rows_to_prefetch);
    // Main memory is slower than a line a step, so a product with steps to spare repeats itself.
    const Size step =
        columns >= (model.job->training.bfloat16 ? 128 : 64) ? cache_line / 2 : cache_line;
    for (Size i = 0; i < count; ++i) {
      lookahead.add_run(table.data + next.row(i) * table.row_stride, ceil_div(bytes, step) + 1,
                        step);
    }
  } else if (bytes > 0 && rows) {
    for (Size byte = 0; byte < bytes + cache_line - 1; byte += cache_line) {
      lookahead.add_run(table.data + smaller(byte, bytes - 1), count, table.row_stride, rows);
    }
  }
  if (!rows) return;
  if (samples.labels)
    lookahead.add_run(samples.labels, count, sizeof(int64_t), rows);
  else
    lookahead.add_run(samples.targets.data, count, samples.targets.row_stride, rows);
}

// The same rows of the next packed panel or, after the last, the next rows of the first.
template <class T>
PYBP_INLINE void look_to_next_slice(const Panels<T>& panels, Size column, Range rows,
                                    Lookahead& lookahead) {
  column += panel_width<T>;
  if (column >= panels.columns) {
    column = 0;
    rows = {rows.end, smaller(rows.end + rows.size(), panels.rows)};
  }
  lookahead.clear();
  lookahead.add(panels.panel(column).row(rows.begin),
                rows.size() * panels.width(column) * sizeof(T));
}

// While a patch's gradient is being found, all that its update touches arrives.
template <class T>
PYBP_INLINE void look_to_update(const Model<T>& model, const Patch<T>& patch,
                                Lookahead& lookahead) {
  lookahead.clear();
  const Weights<T>& weights = *patch.weights;
  const bool rounded = weights.is_rounded();
  if (4 * parameter_bytes(model) <= cached_bytes || patch.is_bias()) return;
  const Size bytes = patch.size() * sizeof(T);
  // Or else the forward pass has left them in the cache.
  if (rounded || parameter_bytes(model) > cached_bytes)
    lookahead.add(model.values + patch.offset, bytes);
  for (const T* const moment : model.moments) {
    if (moment) lookahead.add(moment + patch.offset, bytes);
  }
  if (rounded)
    lookahead.add(weights.rounded_values.from(patch.row / 2, patch.column).data, bytes / 2);
  if (!weights.transposed.data) return;
  const Size first = rounded ? patch.column / 2 : patch.column;
  const Size rows =
      smaller(rounded ? patch.width / 2 : patch.width, weights.transposed.rows - first);
  for (Size row = 0; row < patch.rows; row += cache_line / sizeof(T)) {
    const Matrix<T> to = weights.transposed.from(first, patch.row + row);
    lookahead.add_run(to.data, rows, to.stride * sizeof(T));
  }
}

}  // namespace pybp::PYBP_ISA
