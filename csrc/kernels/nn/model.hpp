// A network as the kernels see it, laid out in the workspace for one job.
#pragma once

#include "core/network.hpp"
#include "kernels/nn/bfloat16.hpp"
#include "kernels/nn/gather.hpp"
#include "kernels/nn/lookahead.hpp"
#include "kernels/nn/rows.hpp"

namespace pybp::PYBP_ISA {

// A multiple of every tile's height and every vector's width.
constexpr Size patch_rows = 48;

// An affine map: a matrix of (inputs + 1, outputs), whose last row is the bias.
// Its gradient is sources^T deltas. An embedding's table has no bias and no sources.
template <class T>
struct Weights {
  Size inputs, outputs;
  Size layer;          // its number in the architecture
  Size level;          // of its sources and deltas
  Size flat_offset;    // in the caller's parameters
  Size packed_offset;  // in the model's packed arrays
  Panels<T> values;
  Panels<T> transposed;  // without the bias; null if nothing reads it
  Matrix<T> sources;     // null for sparse input
  Matrix<T> deltas;

  // In mixed precision, the products read these, and `transposed` holds pairs too.
  Panels<T> rounded_values = {};
  RoundedRows<T> rounded_sources = {}, rounded_deltas = {};

  // Whether `sources` is the caller's array of inputs, in which a chunk's rows lie scattered.
  bool reads_in_place = false;

  Rows<T> sources_of(Selection chunk) const {
    if (!reads_in_place) return rows_of(sources);
    return Rows<T>{sources.data, sources.stride, chunk.order}.from(chunk.first);
  }

  // A bias has one of its own.
  Size patches_in_panel() const { return ceil_div(inputs, patch_rows) + values.rows - inputs; }
  bool is_rounded() const { return has_bfloat16<T> && rounded_values.data; }
};

// The unit of work on weights: some rows of one panel, or its bias. It is contiguous in the packed
// arrays, and its bounds do not depend on the number of threads, so neither does any sum.
template <class T>
struct Patch {
  const Weights<T>* weights;
  Size row, rows, column, width;
  Size offset;  // in the packed arrays
  Size work_before;
  // Results, to be added up in a fixed order.
  double weight_squares, gradient_squares;
  bool finite;

  Size size() const { return rows * width; }
  bool is_bias() const { return row == weights->inputs; }
  bool is_sparse() const { return !weights->sources.data && !is_bias(); }
};

// The most sequences that advance together through a recurrent layer.
constexpr Size largest_group = 64;

// What a recurrent layer has besides its weights.
template <class T>
struct Recurrence {
  Activation activation;  // of a plain cell
  Size state_offset;      // in a sample's state
  Matrix<T> kept_c;       // an LSTM's c before each step, for the backward pass
  // One step of a group. Each thread has `group_rows` of these.
  Matrix<T> hx, z, c;
  Size group_rows;
};

template <class T>
struct Layer {
  LayerKind kind;
  Size width;
  Activation activation;
  double dropout_rate;
  Size number;  // in the architecture
  Size level;
  const uint64_t* row_ids;  // those of its level
  Weights<T>* weights = nullptr;
  Recurrence<T>* recurrence = nullptr;
  // One row for each sample, step or word of the chunk. A delta is the gradient of the loss with
  // respect to the argument of the activation, and is zero in the padding.
  Matrix<T> outputs = {};
  Matrix<T> deltas = {};  // null if nothing learns from them

  const Layer& previous() const { return this[-1]; }
};

// The samples that go through the layers together: a batch, or part of a large one.
struct Chunk {
  Selection selection;
  Size rows;
  uint64_t epoch_key;
  Lookahead* lookahead = nullptr;  // the calling thread's
  // Sequences go through one window of steps at a time. A batch with zero `windows` means all.
  Size window = 0, windows = 0;
  // The calling thread's first row. Its blocks of rows all put what they soon forget here.
  Size scratch_row = 0;
};

// Samples, their steps, and the words of each step.
constexpr Size levels = 3;

// The chunk's rows at one level.
struct Level {
  Size rows_per_sample;  // at the most
  Range* parts;          // each row's rows in the next level
  uint64_t* ids;         // for dropout, whatever the chunk and the padding; null for samples
};

// One worker's rows of a chunk.
template <class T>
struct Share {
  Range rows[levels];
  Size totals[levels];  // of all workers
  Worker* worker;
  Matrix<T> state = {};     // of the chunk's samples; null if all start from zeros
  bool has_outputs = true;  // false in a window that only leads up to the last step
};

// One thread's own copy of a chunk's inputs: see column_share.hpp.
template <class T>
struct PrivateInputs {
  Matrix<T> rows;
  RoundedRows<T> rounded;
};

template <class T>
struct Order;

template <class T>
struct Model {
  const NetworkJob<T>* job;
  Layer<T>* layers;  // layers[0] holds the input
  Size layer_count;
  Activation output_activation;
  Size chunk_rows;

  // Sequences.
  Level level[levels];
  Size window_steps;
  bool updates_each_window;
  Matrix<T> state;         // between windows; null if there is only one
  int64_t* input_offsets;  // of the input layer's rows in the caller's array, in bytes
  int64_t* output_places;  // of the steps' rows in the caller's targets or outputs

  // Scoring, with a row for each of the output layer's.
  Matrix<T> targets;
  T* row_scales;
  T* row_losses;
  bool saw_non_finite_input;  // if so, the loss is NaN

  // The packed arrays share one layout. Short jobs read the caller's parameters, and have none.
  T* values;
  T* moments[2];
  T* gradient;  // null if each patch's gradient is used as soon as it is known
  Patch<T>* patches;
  Size patch_count, patch_work;

  int64_t* shuffled_rows;
  PrivateInputs<T>* private_inputs;  // one for each thread; null unless they share by columns

  // See crew.hpp.
  const Order<T>* order;
  bool resting;

  Size depth() const { return layers[0].level; }
  const Layer<T>& output() const { return layers[layer_count - 1]; }
};

}  // namespace pybp::PYBP_ISA
