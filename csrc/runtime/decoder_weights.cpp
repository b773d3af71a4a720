#include "runtime/decoder_weights.hpp"

#include "runtime/rounding.hpp"

#include <algorithm>
#include <cmath>

namespace pybp {
namespace {

// Twice over, the bytes that weighted_difference takes.
uint32_t byte_pairs(float scale, float offset) {
  const auto plus = static_cast<uint8_t>(std::min(std::lrint(scale * 64), 127L));
  const auto minus = static_cast<uint8_t>(-std::min(std::lrint(offset * 64), 128L));
  return (plus + 256U * minus) * 0x10001U;
}

}  // namespace

ArrangedWeights::ArrangedWeights(const DecoderWeights& weights, const TannerGraph& graph,
                                 LlrType precision, Size rows_per_vector) {
  if (weights.iterations == 0) return;
  // The order in which DecoderProgram numbers the message vectors.
  const bool by_rows = weights.differ_within_circulants(graph);
  for (Size layer = 0; layer < graph.layers(); ++layer) {
    for (Size row = 0; row < graph.lifting; row += rows_per_vector) {
      for (Size c = graph.layer_starts[layer]; c < graph.layer_starts[layer + 1]; ++c)
        sources_.push_back(weights.choices[by_rows ? c * graph.lifting + row : c]);
    }
  }
  const Size stride = round_up(static_cast<Size>(sources_.size()), weight_padding);
  sources_.resize(stride);

  const bool integer = precision == LlrType::int8;
  if (integer)
    pairs_.reserve(weights.iterations * stride);
  else
    reals_.reserve(weights.iterations * 2 * stride);
  for (Size iteration = 0; iteration < weights.iterations; ++iteration) {
    const float* const scales = weights.values.data() + iteration * 2 * weights.count;
    const float* const offsets = scales + weights.count;
    if (integer) {
      for (const int32_t i : sources_) pairs_.push_back(byte_pairs(scales[i], offsets[i]));
    } else {
      for (const int32_t i : sources_) reals_.push_back(scales[i]);
      for (const int32_t i : sources_) reals_.push_back(offsets[i]);
    }
  }
  table_ = {weights.iterations, stride,
            integer ? static_cast<const void*>(pairs_.data()) : reals_.data(), sources_.data()};
}

}  // namespace pybp
