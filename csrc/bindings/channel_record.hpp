#pragma once

#include <algorithm>

#include "bindings/arrays.hpp"
#include "core/channel.hpp"

namespace pybp {

// Reads a pybp.ldpc.channels.Record.
inline Channel channel_record(const py::tuple& fields) {
  const auto kind = fields[0].cast<std::string>();
  Channel channel{kind == "awgn"       ? ChannelKind::awgn
                  : kind == "rayleigh" ? ChannelKind::rayleigh
                  : kind == "bsc"      ? ChannelKind::symmetric
                                       : ChannelKind::erasure,
                  {},
                  std::clamp(fields[2].cast<int>(), 1, 8),
                  fields[3].cast<float>(),
                  fields[4].cast<int32_t>(),
                  fields[5].cast<float>()};
  const py::tuple key = fields[1];
  for (Size i = 0; i < 4; ++i) channel.key.words[i] = key[i].cast<uint32_t>();
  return channel;
}

}  // namespace pybp
