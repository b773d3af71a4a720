#pragma once

#include <algorithm>

#include "bindings/fields.hpp"
#include "core/channel.hpp"

namespace pybp {

inline RandomKey random_key(const py::tuple& words) {
  RandomKey key{};
  for (Size i = 0; i < 4; ++i) key.words[i] = words[i].cast<uint32_t>();
  return key;
}

// Reads a pybp.ldpc.channels.Record.
inline Channel channel_record(const py::tuple& fields) {
  return {named<ChannelKind>(fields[0], {"awgn", "rayleigh", "bsc", "bec"}),
          random_key(fields[1]),
          std::clamp(fields[2].cast<int>(), 1, 8),
          fields[3].cast<float>(),
          fields[4].cast<int32_t>(),
          fields[5].cast<float>()};
}

}  // namespace pybp
