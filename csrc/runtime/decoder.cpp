#include "runtime/decoder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/dispatch.hpp"
#include "runtime/workspace.hpp"

namespace pybp {
namespace {

template <class Use>
auto with_kernels(LlrType precision, Use use) {
  if (precision == LlrType::int8) return use(kernels<DecoderKernels<int8_t>>());
  if (precision == LlrType::float32) return use(kernels<DecoderKernels<float>>());
  return use(kernels<DecoderKernels<double>>());
}

}  // namespace

Decoder::Decoder(const DecoderSettings& settings, TannerGraph graph,
                 const std::vector<int32_t>& sent, const std::vector<int32_t>& shortened,
                 const std::vector<int32_t>& places, std::optional<Layout> layout,
                 DecoderWeights weights)
    : settings_(settings),
      graph_(std::move(graph)),
      mapping_(sent, shortened, places),
      weights_(std::move(weights)),
      layout_(on_hard_decisions(settings.rule.rule) || weights_.differ_within_circulants(graph_)
                  ? Layout::frames
                  : layout) {}

Decoder::~Decoder() {
  for (const auto& of_layout : plans_) {
    for (const auto& built : of_layout) delete built.load();
  }
}

void Decoder::run(FrameStream& stream, Size expected_frames, bool soft) const {
  with_kernels(settings_.precision, [&](const auto& table) {
    const DecodeJob work = job(layout_for(expected_frames, table.lanes), table.lanes, soft);
    const Workspace workspace(table.workspace_bytes(work));
    table.decode(work, stream, workspace.data());
  });
}

Size Decoder::frames_at_once(Size expected_frames) const {
  return layout_for(expected_frames, lanes()) == Layout::frames ? lanes() : 1;
}

double Decoder::work_per_frame() const {
  return static_cast<double>(graph_.edges() * settings_.max_iter + graph_.columns) /
         static_cast<double>(lanes());
}

Size Decoder::lanes() const {
  return with_kernels(settings_.precision, [](const auto& table) { return table.lanes; });
}

// Compares estimates of the time per circulant, in units of one edge's update in cache.
Layout Decoder::layout_for(Size frames, Size lanes) const {
  if (layout_) return *layout_;
  if (graph_.lifting == 1) return Layout::frames;
  const auto z = static_cast<double>(graph_.lifting), width = static_cast<double>(lanes);
  const auto count = static_cast<double>(std::max<Size>(frames, 1));
  const Size bytes = (graph_.edges() + 2 * graph_.columns) * lanes * llr_bytes(settings_.precision);
  const double out_of_cache = bytes > (Size{16} << 20) ? 3 : bytes > (Size{1} << 20) ? 1.5 : 1;
  // With early stopping, the lanes drain for about as long as one more batch takes.
  const double batches = std::ceil(count / width) + (settings_.early_stop && frames > 1 ? 1 : 0);
  const double by_frames = batches * z * out_of_cache;
  const double by_circulants = count * (1.2 * std::ceil(z / width) + 1.8);
  return by_frames < by_circulants ? Layout::frames : Layout::circulants;
}

DecodeJob Decoder::job(Layout layout, Size lanes, bool soft) const {
  auto& slot = plans_[static_cast<int>(layout)][__builtin_ctzll(lanes)];
  if (slot.load() == nullptr) {
    const auto* built =
        new Plan{{graph_, layout, lanes},
                 {weights_, graph_, settings_.precision, layout == Layout::frames ? 1 : lanes}};
    const Plan* none = nullptr;
    if (!slot.compare_exchange_strong(none, built)) delete built;
  }
  const Plan& plan = *slot.load();
  return {settings_, mapping_.view(), plan.program.view(), soft, plan.weights.view()};
}

}  // namespace pybp
