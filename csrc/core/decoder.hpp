// What a decoding kernel is given: settings, and a graph turned into a program of vector steps.
#pragma once

#include <cstdint>

#include "core/check_node.hpp"
#include "core/frame_stream.hpp"

namespace pybp {

struct DecoderSettings {
  RuleSettings rule;
  LlrType precision = LlrType::float32;
  bool flooding = false;
  bool early_stop = true;
  int max_iter = 0;
  // int8 scales each frame of float LLRs so that its median magnitude becomes this.
  float typical_magnitude = 0;
};

template <class T>
struct List {
  const T* items = nullptr;
  Size count = 0;

  __attribute__((always_inline)) const T* begin() const { return items; }
  __attribute__((always_inline)) const T* end() const { return items + count; }
};

// out[to + row * count + i] takes in[from + row + i * stride], for row < rows and i < count.
// Several rows make a transposition, as DVB-S2's parity bits need.
struct Run {
  int32_t to, from, stride, count, rows;
};

// How the bits sent become the decoder's columns, and those become H's. The decoder's order is the
// one that shows the circulants.
struct ColumnMap {
  Size bits_sent = 0;
  Size columns = 0;
  bool sends_columns_in_order = false;
  bool sends_every_column = false;
  List<Run> first_copies;
  List<Run> repeats;
  List<int32_t> shortened;
  // From the decoder's order to H's; empty if they are the same.
  List<Run> reordering;
};

// An update takes `degree` operands and as many message vectors for each of its `count` vectors of
// checks. The other kinds take `count` transfers.
enum class TaskKind : int32_t {
  update,
  move,    // copies a vector
  hide,    // saves a bit that its check must not see, and makes it certain
  reveal,  // puts it back
  merge,   // adds to a vector the change that an update made to another copy of it
};

// Offsets into the posteriors. Hiding and revealing have the bit at `to` and save it at `from`.
struct Transfer {
  int32_t to, from;
  // For a merge: the other copy, after and before its update. Else the same transfer in flooding's
  // copy of the posteriors.
  int32_t second_to, second_from;
  int32_t edge;  // for a merge: which message vector that update stored
};

struct GraphTask {
  TaskKind kind;
  int32_t count;
  int32_t degree;
};

struct Steps {
  List<GraphTask> tasks;
  const int32_t* operands = nullptr;
};

enum class Layout {
  // Each column is one vector, with a frame in each lane.
  frames,
  // One frame, with the rows of a circulant across the lanes. An update reads a block of Z columns
  // from anywhere in it, and writes it to another buffer in the order of the rows, so that stores
  // are aligned. A buffer ends with a copy of its first vector, so that no load wraps around.
  circulants,
};

// The frame layout has room for a multiple of this many columns.
constexpr Size column_padding = 64;

// An entry that a circulant lacks.
struct Gap {
  int32_t layer, row, offset;
};

struct Program {
  Layout layout = Layout::frames;
  // In elements. Between iterations, the columns are in the first `home_count`.
  Size posterior_count = 0;
  Size home_count = 0;
  Size row_vectors = 0;
  Size message_vectors = 0;
  Size max_degree = 0;
  // Updates look a row ahead, so the operands end with `max_degree` spare ones.
  Steps iteration;
  // Beside each operand: where its update writes, and the operand's place in flooding's
  // copy of the posteriors. In the frame layout, both are the operands themselves.
  const int32_t* targets = nullptr;
  const int32_t* sources = nullptr;
  List<Transfer> transfers;
  // Update tasks that list the checks. With circulants, each is one layer.
  Steps checks;

  // For the circulant layout.
  Size lifting = 1;
  Size block_stride = 0;
  List<int32_t> rotations;  // the column with which each block's home buffer starts
  List<Gap> gaps;
};

// Whole vectors of any instruction set fit a row of weights whose length is a multiple of this.
constexpr Size weight_padding = 16;

// A trained min-sum's weights: for each iteration, an entry for each message vector. Floats come as
// `stride` scales, then as many offsets. int8 has the two in one word, for weighted_difference, and
// counts offsets in units of the rule's.
struct WeightTable {
  Size iterations = 0;  // none if untrained; later iterations use the last weights again
  Size stride = 0;
  const void* values = nullptr;
  const int32_t* sources = nullptr;  // which of the shared weights each entry is
};

struct DecodeJob {
  DecoderSettings settings;
  ColumnMap map;
  Program program;
  bool soft = false;
  WeightTable weights;
};

template <class T>
struct DecoderKernels {
  Size lanes;
  Size (*workspace_bytes)(const DecodeJob& job);
  void (*decode)(const DecodeJob& job, FrameStream& stream, void* workspace);
};

PYBP_KERNEL_TABLE(DecoderKernels<int8_t>);
PYBP_KERNEL_TABLE(DecoderKernels<float>);
PYBP_KERNEL_TABLE(DecoderKernels<double>);

}  // namespace pybp
