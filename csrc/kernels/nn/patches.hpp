// Work on one patch of weights: moving it between layouts, and finding its gradient.
#pragma once

#include "kernels/nn/across_lanes.hpp"
#include "kernels/nn/model.hpp"
#include "kernels/nn/product.hpp"
#include "kernels/nn/single_output.hpp"

namespace pybp::PYBP_ISA {

template <class T>
struct PatchSpan {
  Patch<T>*first, *last;

  Patch<T>* begin() const { return first; }
  Patch<T>* end() const { return last; }
};

template <class T>
PatchSpan<T> all_patches(const Model<T>& model) {
  return {model.patches, model.patches + model.patch_count};
}

// Of those from `start` on. A worker keeps the same patches through a job, and so in its cache.
template <class T>
PatchSpan<T> share_of_patches(const Model<T>& model, const Worker& worker, Size start = 0) {
  if (worker.team_size == 1 || start == model.patch_count)
    return {model.patches + start, model.patches + model.patch_count};
  const Size before = model.patches[start].work_before;
  const auto first_of = [&](int rank) {
    Size index = start;
    const Size work = before + (model.patch_work - before) * rank / worker.team_size;
    const auto middle = [&](Size i) {
      const Size after =
          i + 1 < model.patch_count ? model.patches[i + 1].work_before : model.patch_work;
      return (model.patches[i].work_before + after) / 2;
    };
    while (index < model.patch_count && middle(index) < work) ++index;
    return model.patches + index;
  };
  return {first_of(worker.rank), first_of(worker.rank + 1)};
}

// Calls go_on(patch) until it returns false. The panels of a layer take turns, so that the flat
// arrays are read or written in one sweep.
template <class T, class GoOn>
PYBP_INLINE void in_flat_order(PatchSpan<T> patches, GoOn go_on) {
  for (Patch<T>*first = patches.first, *last = first; first < patches.last; first = last) {
    while (last < patches.last && last->weights == first->weights) ++last;
    const Size count = last - first;
    const Size in_panel = first->weights->patches_in_panel();
    for (Size start = 0; start < smaller(in_panel, count); ++start) {
      for (Size i = start; i < count; i += in_panel) {
        if (!go_on(first[i])) return;
      }
    }
  }
}

// Calls function(flat place, packed place, count) for each vector's worth of the patch.
template <class T, class Flat, class Packed, class Function>
PYBP_INLINE void for_each_place(const Patch<T>& patch, Flat* flat, Packed* packed,
                                Function function) {
  const Size outputs = patch.weights->outputs, width = patch.width, rows = patch.rows;
  const Size last = width - lanes<T>;
  const Size last_count = smaller(lanes<T>, outputs - patch.column - last);
  flat += patch.weights->flat_offset + patch.row * outputs + patch.column;
  packed += patch.offset;
  const auto visit = [&](Size i, Size count) PYBP_LAMBDA_INLINE {
    // For the patch below. The pieces are too short for the processor to see them coming.
    __builtin_prefetch(flat + i + rows * outputs, 0, 2);
    __builtin_prefetch(packed + i + rows * width, 0, 2);
    function(flat + i, packed + i, count);
  };
  for (Size row = 0; row < rows; ++row, flat += outputs, packed += width) {
    for (Size i = 0; i < last; i += lanes<T>) visit(i, lanes<T>);
    visit(last, last_count);
  }
}

template <class T>
PYBP_NOINLINE void pack(const Patch<T>& patch, const T* flat, T* packed) {
  for_each_place(patch, flat, packed, [](const T* from, T* to, Size count) PYBP_LAMBDA_INLINE {
    store(to, count == lanes<T> ? load(from) : load_first(from, count));
  });
}

template <class T>
PYBP_NOINLINE void unpack(const Patch<T>& patch, const T* packed, T* flat) {
  for_each_place(patch, flat, packed, [](T* to, const T* from, Size count) PYBP_LAMBDA_INLINE {
    if (count == lanes<T>)
      store(to, load(from));
    else
      store_first(to, load(from), count);
  });
}

// Squares that overflow or vanish in T are summed again in double precision: an exploding gradient
// must still be clipped, and a vanishing one still be seen.
template <class T>
PYBP_NOINLINE double sum_of_squares(const T* values, Size count) {
  Vec<T> squares(0);
  Vec<T> peak(0);
  for (Size i = 0; i < count; i += lanes<T>) {
    const Vec<T> value = load(values + i);
    squares += value * value;
    peak = max(peak, abs(value));
  }
  const T largest = reduce(peak, Max()).first();
  if (largest == 0 || (largest > T(1e-15) && largest < T(1e15))) {
    return reduce(squares, Add()).first();
  }
  double sum = 0;
  for (Size i = 0; i < count; ++i) sum += static_cast<double>(values[i]) * values[i];
  return sum;
}

// Brings the transposed copy, which the backward pass reads, up to date.
template <class T>
PYBP_NOINLINE void transpose_patch(const Patch<T>& patch, const T* values) {
  const Panels<T> transposed = patch.weights->transposed;
  const Size width = patch.width;
  for (Size row = 0; row < smaller(patch.rows, transposed.columns - patch.row); row += lanes<T>) {
    const Size rows = patch.rows - row;
    const Matrix<T> to = transposed.from(0, patch.row + row);
    for (Size column = 0; column < width; column += lanes<T>) {
      Vec<T> square[lanes<T>];
      PYBP_UNROLL
      for (Size i = 0; i < lanes<T>; ++i) {
        square[i] = i < rows ? load(values + (row + i) * width + column) : Vec<T>(0);
      }
      transpose_square(square);
      const Size first = patch.column + column, count = patch.weights->outputs - first;
      if constexpr (has_bfloat16<T>) {
        if (patch.weights->is_rounded()) {
          PYBP_UNROLL
          for (Size i = 0; i < lanes<T>; i += 2) {
            if (i < count)
              store(to.row((first + i) / 2), bfloat16_paired(square[i], square[i + 1]));
          }
          continue;
        }
      }
      PYBP_UNROLL
      for (Size i = 0; i < lanes<T>; ++i) {
        if (i < count) store(to.row(first + i), square[i]);
      }
    }
  }
}

// Refreshes what is derived from the patch's values.
template <class T>
PYBP_INLINE void publish(const Model<T>& model, const Patch<T>& patch) {
  if (patch.is_bias()) return;
  const Weights<T>& weights = *patch.weights;
  const T* const values = model.values + patch.offset;
  if (weights.transposed.data) transpose_patch(patch, values);
  if (weights.is_rounded()) {
    T* const pairs = weights.rounded_values.panel(patch.column).row(patch.row / 2);
    round_panel_rows(values, patch.rows, patch.width, pairs);
  }
}

// Sparse rows add to their gradient here and there, so it is kept at zero between batches.
template <class T>
PYBP_INLINE void clear_if_sparse(const Model<T>& model, const Patch<T>& patch) {
  if (model.gradient && model.job->samples.is_sparse() && patch.is_sparse()) {
    std::memset(model.gradient + patch.offset, 0, patch.size() * sizeof(T));
  }
}

// Fills the packed arrays, and waits for the team. Returns false if the job was interrupted
// instead. This is also where their pages are first touched, which takes long in a large network.
template <class T>
bool load_parameters(const Model<T>& model, PatchSpan<T> patches, Worker& worker) {
  const NetworkJob<T>& job = *model.job;
  Size done = 0;
  in_flat_order(patches, [&](const Patch<T>& patch) {
    pack(patch, job.parameters, model.values);
    for (int i = 0; i < job.training.rule.moment_count(); ++i) {
      pack(patch, job.flat_moment(i), model.moments[i]);
    }
    if (model.gradient) model.gradient[patch.offset] = 0;
    clear_if_sparse(model, patch);
    if (job.learns()) publish(model, patch);
    return ++done % 64 != 0 || !worker.interrupted();
  });
  return !worker.wait();
}

template <class T>
PYBP_INLINE void find_bias_gradient(const Patch<T>& patch, Matrix<T> deltas, Size depth, bool add,
                                    T* gradient) {
  with_vector_count<T>(patch.width, [&](auto count) PYBP_LAMBDA_INLINE {
    Vec<T> sums[count.value];
    for (Size j = 0; j < count.value; ++j) sums[j] = add ? load(gradient + j * lanes<T>) : T(0);
    // Backwards, as the product before this has left the last rows in the L1 cache.
    for (Size sample = depth - 1; sample >= 0; --sample) {
      for (Size j = 0; j < count.value; ++j) sums[j] += load(deltas.row(sample) + j * lanes<T>);
    }
    for (Size j = 0; j < count.value; ++j) store(gradient + j * lanes<T>, sums[j]);
  });
}

// Writes the patch's gradient over these rows to `gradient`, or adds it to what is there.
template <class T>
PYBP_INLINE void find_gradient(const Patch<T>& patch, Selection chunk, Range rows, bool add,
                               T* gradient, Lookahead& lookahead) {
  const Weights<T>& weights = *patch.weights;
  const bool rounded = weights.is_rounded();
  const Size first = rounded ? rows.begin / 2 : rows.begin;
  const Size depth = rounded ? ceil_div(rows.size(), 2) : rows.size();
  const Matrix<T> deltas =
      (rounded ? weights.rounded_deltas.row_pairs : weights.deltas).from(first, patch.column);
  if (patch.is_bias() && !rounded) return find_bias_gradient(patch, deltas, depth, add, gradient);
  // A bias is the weight of an input that is always one.
  const Rows<T> sources = patch.is_bias() ? Rows<T>{&pair_of_ones<T>, 0}
                                          : (rounded ? rows_of(weights.rounded_sources.row_pairs)
                                                     : weights.sources_of(chunk))
                                                .from(first, patch.row);
  if (weights.outputs == 1) return dot_columns(sources, depth, patch.rows, deltas, add, gradient);
  Product<T> product{patch.rows, depth, patch.width, sources, deltas, {gradient, patch.width}};
  if (add) product.start = product.c;
  product.transposed = true;
  product.bfloat16 = rounded;
  product.lookahead = &lookahead;
  multiply(product);
}

}  // namespace pybp::PYBP_ISA
