// The jobs that a network runs: prediction, evaluation and training.
// pybp/_network_records.py holds the same records for Python.
#pragma once

#include <cstdint>

#include "core/kernel_table.hpp"
#include "core/pacer.hpp"
#include "core/update_rule.hpp"
#include "core/worker.hpp"

namespace pybp {

enum class LayerKind { input, dense, dropout, embedding, rnn, lstm, last, segments };
enum class Activation { identity, sigmoid, tanh, relu, softmax, exp, step };
enum class Loss { squared_error, cross_entropy, poisson, perceptron };
enum class Element { float32, float64, uint8, int8, uint16, int16, int32, int64 };

struct LayerSpec {
  LayerKind kind;
  Size width;
  Activation activation;
  double dropout_rate;
  Size level;    // what has a row of outputs: 0 a sample, 1 each step of it, 2 each word of a step
  Size segment;  // of the input: its one time axis is cut into steps of this many words; or zero

  bool is_recurrent() const { return kind == LayerKind::rnn || kind == LayerKind::lstm; }
  // The numbers that a sample carries from one step to the next: h, and an LSTM's c.
  Size state_size() const {
    return !is_recurrent() || level != 1 ? 0 : kind == LayerKind::lstm ? 2 * width : width;
  }
};

// A layer's parameters form one matrix, with any bias as its last row.
// A recurrent layer's inputs are [h, x], and an LSTM's outputs are its four gates.
struct WeightShape {
  Size inputs = 0, outputs = 0;
  bool has_bias = false;

  WeightShape(const LayerSpec& source, const LayerSpec& layer) {
    if (layer.kind != LayerKind::dense && layer.kind != LayerKind::embedding &&
        !layer.is_recurrent()) {
      return;
    }
    inputs = source.width + (layer.is_recurrent() ? layer.width : 0);
    outputs = layer.kind == LayerKind::lstm ? 4 * layer.width : layer.width;
    has_bias = layer.kind != LayerKind::embedding;
  }

  Size rows() const { return inputs + (has_bias ? 1 : 0); }
  Size size() const { return rows() * outputs; }
};

// layers[0] is the input. The parameters lie in one flat array, layer after layer.
struct Architecture {
  const LayerSpec* layers;
  Size layer_count;
  Size parameter_count;
  Loss loss;
  double input_scale;
  Size state_size;

  Size depth() const { return layers[0].level; }
  // The columns of the input. A token is one number.
  Size inputs() const { return layers[1].kind == LayerKind::embedding ? 1 : layers[0].width; }
  Size outputs() const { return layers[layer_count - 1].width; }
};

// Readable elements after the last parameter, so that whole vectors can be loaded from any row.
constexpr Size parameter_slack = 16;

// The caller's matrix, as it lies in memory. Strides are in bytes.
struct Table {
  const char* data = nullptr;
  Element element = Element::float32;
  Size row_stride = 0, column_stride = 0;
};

// Compressed sparse rows.
template <class T>
struct SparseRows {
  const T* values = nullptr;
  const int32_t* columns = nullptr;
  const int64_t* starts = nullptr;
};

// The time axes of the inputs. Strides are in bytes.
struct Sequences {
  Size steps = 1, words = 1;  // with the padding
  Size step_stride = 0, word_stride = 0;
  const int64_t* lengths = nullptr;      // (stored rows); null if all are full
  const int64_t* word_counts = nullptr;  // (stored rows, steps); likewise

  Size length(Size row) const { return lengths ? lengths[row] : steps; }
  Size words_in(Size row, Size step) const {
    return word_counts ? word_counts[row * steps + step] : words;
  }
};

// If every step has outputs, the targets, labels and weights have a row for each, padding included.
template <class T>
struct Samples {
  Size count = 0;
  const int64_t* rows = nullptr;  // the `count` rows to use; null for the first `count`
  Table inputs;
  SparseRows<T> sparse;  // in place of `inputs`
  Sequences sequences;
  Table targets;
  const int64_t* labels = nullptr;  // in place of `targets`
  const double* weights = nullptr;
  double mean_weight = 1;

  bool is_sparse() const { return sparse.starts != nullptr; }
};

// A batch's loss is sum(weight * row's loss) / (rows * mean_weight) + l2 / 2 * sum(W^2).
// With `per_batch`, both sums are divided by the batch's total weight instead.
struct Objective {
  double l2 = 0;
  bool per_batch = false;
  bool dropout = false;
  uint64_t seed = 0;
  int64_t epoch = 0;          // with the seed, fixes the order of the rows and the dropout masks
  double reported_share = 1;  // a factor on the first sum in the loss, but not in its gradient
  Size truncate = 0;          // the steps in a window, across whose edge no gradient flows; or zero
};

// How far a network has trained. An epoch that was cut short counts.
struct Counters {
  int64_t updates, epochs;
};

// Training works on a copy of the parameters, moments and counters. It writes them back when it
// ends or is interrupted, unless it diverged.
template <class T>
struct Training {
  UpdateRule rule;
  Size epochs = 1, batch_size = 1;
  bool shuffle = false;
  bool bfloat16 = false;          // mixed precision; only if the kernels and the processor have it
  double seconds = 0;             // stops after about this long; may be infinite
  const double* rates = nullptr;  // (epochs, rates_per_epoch), each for an equal part of its epoch
  Size rates_per_epoch = 1;
  T* moments = nullptr;  // (moment_count, parameter_count)
  Counters* counters = nullptr;
  double* losses = nullptr;          // (epochs)
  double* gradient_norms = nullptr;  // (epochs, layer_count), zeroed; null if not wanted
};

enum class Task { predict, evaluate, train };

template <class T>
struct NetworkJob {
  Task task = Task::predict;
  Architecture architecture{};
  T* parameters = nullptr;
  Samples<T> samples;
  Objective objective;
  T* outputs = nullptr;   // predict: (samples, outputs), or (samples, steps, outputs)
  T* state = nullptr;     // predict: (samples, state_size), read and advanced; null for zeros
  T* gradient = nullptr;  // evaluate: (parameter_count); null for the loss alone
  Training<T> training;
  Size threads = 1;        // the most that will run the job
  Pacer* pacer = nullptr;  // for training on more than one

  bool learns() const { return task == Task::train || gradient; }
  // Whether each sample's gradient can go straight into the update.
  bool learns_online() const {
    if (task != Task::train || training.batch_size > 1 || samples.is_sparse()) return false;
    if (training.bfloat16 || architecture.depth() > 0) return false;
    return training.rule.clip_norm == 0 && training.rule.clip_value == 0 &&
           !training.gradient_norms;
  }
  T* flat_moment(int index) const {
    return training.moments + index * architecture.parameter_count;
  }

  // The multiply-adds of one sample's forward pass, at the most.
  Size work_per_sample() const {
    if (architecture.depth() == 0) return architecture.parameter_count;
    const Size rows[] = {1, samples.sequences.steps,
                         samples.sequences.steps * samples.sequences.words};
    Size work = 0;
    for (Size i = 1; i < architecture.layer_count; ++i) {
      const LayerSpec& layer = architecture.layers[i];
      const Size weights = WeightShape(architecture.layers[i - 1], layer).size();
      work += rows[layer.level] * (layer.kind == LayerKind::embedding ? layer.width : weights);
    }
    return work;
  }
};

struct Outcome {
  bool finite = true;
  double loss = 0;            // evaluate
  Size epoch = 0, batch = 0;  // train: the last batch that ran
};

template <class T>
struct NetworkKernels {
  // Prepares `memory` for the job, and returns the bytes that it needs. Null memory only measures.
  Size (*lay_out)(const NetworkJob<T>& job, std::byte* memory);
  // Every member of the team calls this with the prepared memory.
  void (*run)(std::byte* memory, Worker& worker, Outcome& outcome);
  bool has_bfloat16;
};

PYBP_KERNEL_TABLE(NetworkKernels<float>);
PYBP_KERNEL_TABLE(NetworkKernels<double>);

}  // namespace pybp
