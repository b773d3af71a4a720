// Names a stream of counter-based random numbers. Any part of any stream can be drawn at any time,
// so no result depends on which thread or machine asks.
#pragma once

#include <cstdint>

namespace pybp {

struct RandomKey {
  uint32_t words[4];
};

enum class Purpose : uint32_t { noise, fading, messages };

// Streams that differ in any field are independent.
struct RandomStream {
  RandomKey key;
  uint64_t frame;
  Purpose purpose;
};

}  // namespace pybp
