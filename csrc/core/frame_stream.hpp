// How frames reach a decoder and leave it. A decoder holds many frames at once, asks for another
// whenever a lane is free, and finishes them out of order.
#pragma once

#include <cstdint>

#include "core/kernel_table.hpp"

namespace pybp {

enum class LlrType { int8, float32, float64 };

constexpr Size llr_bytes(LlrType type) {
  return type == LlrType::int8 ? 1 : type == LlrType::float32 ? 4 : 8;
}

// The pointers need only last until the stream's next call.
struct ReceivedFrame {
  Size id = 0;
  LlrType type = LlrType::float32;
  const void* llr = nullptr;  // one for each bit sent
};

// The pointers last for the call only.
struct DecodedFrame {
  Size id;
  const uint8_t* codeword;  // one for each column of H
  const void* llr;          // likewise, if asked for: double from a float64 decoder, else float
  int iterations;
  bool converged;
};

struct ByteRange {
  const char* start = nullptr;
  Size count = 0;
};

class FrameStream {
 public:
  // Fills in the next frame, or says that there are no more; it is then not asked again.
  virtual bool next(ReceivedFrame& frame) = 0;
  virtual void finished(const DecodedFrame& frame) = 0;
  // Called in place of finished() for a frame that has a NaN LLR.
  virtual void refused(Size id) = 0;
  // Asked between iterations. If true, the frames under way are dropped.
  virtual bool interrupted() = 0;
  // Memory that later frames will come from or go to, for the next iteration to prefetch.
  virtual ByteRange upcoming(Size most_bytes) = 0;

 protected:
  ~FrameStream() = default;
};

}  // namespace pybp
