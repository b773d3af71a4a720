// A trained decoder's weights, and their arrangement for one layout and one vector width.
#pragma once

#include <vector>

#include "core/decoder.hpp"
#include "runtime/tanner_graph.hpp"

namespace pybp {

// `Weights` in pybp/_decoder_records.py explains the fields. Untrained, it has no iterations.
struct DecoderWeights {
  Size iterations = 0, count = 0;
  std::vector<float> values;
  std::vector<int32_t> choices;

  bool differ_within_circulants(const TannerGraph& graph) const {
    return choices.size() > graph.blocks.size();
  }
};

class ArrangedWeights {
 public:
  ArrangedWeights(const DecoderWeights& weights, const TannerGraph& graph, LlrType precision,
                  Size rows_per_vector);
  ArrangedWeights(const ArrangedWeights&) = delete;
  ArrangedWeights& operator=(const ArrangedWeights&) = delete;

  const WeightTable& view() const { return table_; }

 private:
  WeightTable table_;
  std::vector<int32_t> sources_;
  std::vector<float> reals_;
  std::vector<uint32_t> pairs_;
};

}  // namespace pybp
