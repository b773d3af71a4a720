// An LDPC decoder. It never changes, so any number of threads may use it at once.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <vector>

#include "core/decoder.hpp"
#include "runtime/column_mapping.hpp"
#include "runtime/decoder_program.hpp"
#include "runtime/decoder_weights.hpp"

namespace pybp {

class Decoder {
 public:
  // With no `layout`, each job gets the layout and the vectors that suit it.
  Decoder(const DecoderSettings& settings, TannerGraph graph, const std::vector<int32_t>& sent,
          const std::vector<int32_t>& shortened, const std::vector<int32_t>& places,
          std::optional<Layout> layout, DecoderWeights weights);
  ~Decoder();
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  // Decodes the stream's frames on this thread. `expected_frames` only guides that choice.
  void run(FrameStream& stream, Size expected_frames, bool soft) const;

  // How many frames run() would hold at once.
  Size frames_at_once(Size expected_frames) const;
  // Roughly the most vector operations that a frame can take.
  double work_per_frame() const;

  const DecoderSettings& settings() const { return settings_; }
  Size bits_sent() const { return mapping_.view().bits_sent; }
  Size columns() const { return graph_.columns; }
  const DecoderWeights& weights() const { return weights_; }
  // What a kernel of this vector width is given. It points into the decoder.
  DecodeJob job(Layout layout, Size lanes, bool soft) const;

 private:
  struct Plan {
    DecoderProgram program;
    ArrangedWeights weights;
  };

  // How a job fills the lanes, and of which vectors. No choice changes a result.
  struct Filling {
    Layout layout;
    Isa isa;
  };

  Size lanes(Isa isa) const;
  Filling filling_for(Size frames) const;

  DecoderSettings settings_;
  TannerGraph graph_;
  ColumnMapping mapping_;
  DecoderWeights weights_;
  std::optional<Layout> forced_layout_;
  bool needs_frames_;  // whether the circulant layout cannot run it
  // Built on first use, by layout and by the logarithm of the lane count. A lock could be left held
  // in a forked child.
  mutable std::array<std::array<std::atomic<const Plan*>, 7>, 2> plans_{};
};

}  // namespace pybp
