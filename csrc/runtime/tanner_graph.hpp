// A parity-check matrix as layers of circulants. With a lifting of 1, a layer is a row.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/decoder.hpp"

namespace pybp {

struct TannerGraph {
  Size lifting = 1;
  Size columns = 0;
  // Layer l has the circulants from layer_starts[l] up to layer_starts[l + 1], sorted by block.
  // Row r of circulant c meets column blocks[c] * lifting + (r + shifts[c]) % lifting.
  std::vector<int32_t> layer_starts, blocks, shifts;
  // The entries that circulants lack, as c * lifting + r, sorted.
  std::vector<int32_t> gaps;

  Size layers() const { return static_cast<Size>(layer_starts.size()) - 1; }
  Size edges() const { return static_cast<Size>(blocks.size()) * lifting; }

  // The gaps of the circulants from `first` up to `end`.
  List<int32_t> gaps_in(Size first, Size end) const {
    const auto from = std::lower_bound(gaps.begin(), gaps.end(), first * lifting);
    return {gaps.data() + (from - gaps.begin()),
            std::lower_bound(from, gaps.end(), end * lifting) - from};
  }
};

}  // namespace pybp
