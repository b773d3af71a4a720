#include "runtime/decoder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/dispatch.hpp"
#include "runtime/workspace.hpp"

namespace pybp {
namespace {

// The time of an edge's update in vectors of half the width, where isa_for_narrow_work() has them.
constexpr double narrow_edge = 0.62;

template <class Use>
auto with_kernels(LlrType precision, Isa isa, Use use) {
  if (precision == LlrType::int8) return use(kernels<DecoderKernels<int8_t>>(isa));
  if (precision == LlrType::float32) return use(kernels<DecoderKernels<float>>(isa));
  return use(kernels<DecoderKernels<double>>(isa));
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
      forced_layout_(layout),
      needs_frames_(on_hard_decisions(settings.rule.rule) ||
                    weights_.differ_within_circulants(graph_)) {}

Decoder::~Decoder() {
  for (const auto& of_layout : plans_) {
    for (const auto& built : of_layout) delete built.load();
  }
}

void Decoder::run(FrameStream& stream, Size expected_frames, bool soft) const {
  const Filling filling = filling_for(expected_frames);
  with_kernels(settings_.precision, filling.isa, [&](const auto& table) {
    const DecodeJob work = job(filling.layout, table.lanes, soft);
    const Workspace workspace(table.workspace_bytes(work));
    table.decode(work, stream, workspace.data());
  });
}

Size Decoder::frames_at_once(Size expected_frames) const {
  const Filling filling = filling_for(expected_frames);
  return filling.layout == Layout::frames ? lanes(filling.isa) : 1;
}

double Decoder::work_per_frame() const {
  return static_cast<double>(graph_.edges() * settings_.max_iter + graph_.columns) /
         static_cast<double>(lanes(active_isa()));
}

Size Decoder::lanes(Isa isa) const {
  return with_kernels(settings_.precision, isa, [](const auto& table) { return table.lanes; });
}

// Compares estimates of the time per circulant, in units of one edge's update in cache.
Decoder::Filling Decoder::filling_for(Size frames) const {
  const Isa wide = active_isa(), narrow = isa_for_narrow_work();
  if (forced_layout_) return {needs_frames_ ? Layout::frames : *forced_layout_, wide};
  const auto z = static_cast<double>(graph_.lifting);
  const auto count = static_cast<double>(std::max<Size>(frames, 1));
  const Size bytes =
      (graph_.edges() + 2 * graph_.columns) * lanes(wide) * llr_bytes(settings_.precision);
  const double out_of_cache = bytes > (Size{16} << 20) ? 3 : bytes > (Size{1} << 20) ? 1.3 : 1;
  const auto time = [&](Filling filling) {
    const auto width = static_cast<double>(lanes(filling.isa));
    const double edge = filling.isa == wide ? 1 : narrow_edge;
    if (filling.layout == Layout::circulants)
      return count * (1.1 * edge * std::ceil(z / width) + 1);
    // With early stopping, the lanes drain for about as long as one more batch takes.
    const double batches = std::ceil(count / width) + (settings_.early_stop && frames > 1 ? 1 : 0);
    return batches * z * edge * out_of_cache;
  };
  const Layout other = needs_frames_ || graph_.lifting == 1 ? Layout::frames : Layout::circulants;
  return std::min<Filling>(
      {{other, wide}, {Layout::frames, wide}, {other, narrow}, {Layout::frames, narrow}},
      [&](Filling a, Filling b) { return time(a) < time(b); });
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
