// Decodes the rows of an array, on as many threads as pay.
#pragma once

#include "runtime/decoder.hpp"

namespace pybp {

// Neighbouring columns of H.
struct ColumnRun {
  int32_t first, count;
};

// Where the message bits lie, and where they go.
struct MessageOutput {
  List<ColumnRun> runs;
  Size length = 0;
  uint8_t* bits = nullptr;  // (frames, length)
};

struct FrameBatch {
  Size frames;
  LlrType type;
  const void* llr;      // (frames, bits sent)
  uint8_t* codewords;   // (frames, columns)
  void* soft;           // the same, or null
  int32_t* iterations;  // (frames)
  bool* converged;      // (frames)
  MessageOutput messages;
};

// Returns false, with the work unfinished, if an LLR is NaN.
bool decode_batch(const Decoder& decoder, const FrameBatch& batch);

}  // namespace pybp
