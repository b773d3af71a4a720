#include "runtime/decoder_program.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

namespace pybp {
namespace {

Size round_up(Size count, Size step) { return (count + step - 1) / step * step; }

}  // namespace

void DecoderProgram::StepList::begin(TaskKind kind, Size degree) {
  if (tasks.empty() || tasks.back().kind != kind || tasks.back().degree != degree) {
    tasks.push_back({kind, 0, static_cast<int32_t>(degree)});
  }
  ++tasks.back().count;
}

void DecoderProgram::StepList::add(TaskKind kind, std::initializer_list<Size> group) {
  begin(kind);
  operands.insert(operands.end(), group.begin(), group.end());
}

DecoderProgram::DecoderProgram(const TannerGraph& graph, Layout layout, Size lanes)
    : graph_(graph),
      by_frames_(layout == Layout::frames),
      lanes_(lanes),
      rows_per_vector_(by_frames_ ? 1 : lanes) {
  program_.layout = layout;
  program_.lifting = graph.lifting;
  if (by_frames_) {
    first_spare_ = round_up(graph.columns, 16) * lanes;
  } else {
    // A vector of slack on either side takes what overshoots a window.
    program_.first_block = lanes;
    program_.block_stride = round_up(2 * graph.lifting, lanes) + lanes;
    window_starts_.resize(graph.columns / graph.lifting);
    first_spare_ = lanes + program_.block_stride * static_cast<Size>(window_starts_.size());
    // An iteration finds each window where the one before left it.
    for (size_t c = 0; c < graph.blocks.size(); ++c)
      window_starts_[graph.blocks[c]] = graph.shifts[c];
  }
  program_.posterior_count = first_spare_;
  for (Size layer = 0; layer < graph.layers(); ++layer) {
    add_layer(layer);
    add_checks(layer);
  }
  if (program_.posterior_count > std::numeric_limits<int32_t>::max()) {
    throw std::length_error("this code is too large to decode");
  }
  iteration_.operands.resize(iteration_.operands.size() + operands_ahead);
  program_.iteration = {list_of(iteration_.tasks), iteration_.operands.data()};
  program_.checks = {list_of(checks_.tasks), checks_.operands.data()};
  program_.window_starts = list_of(window_starts_);
  program_.gaps = list_of(gaps_);
}

// The offset of the posterior that a circulant's row meets, once the window is at its shift.
Size DecoderProgram::place(Size circulant, Size row) const {
  const Size block = graph_.blocks[circulant], position = graph_.shifts[circulant] + row;
  if (by_frames_) return (block * graph_.lifting + position % graph_.lifting) * lanes_;
  return program_.first_block + block * program_.block_stride + position;
}

bool DecoderProgram::is_gap(Size circulant, Size row) const {
  return std::binary_search(graph_.gaps.begin(), graph_.gaps.end(),
                            circulant * graph_.lifting + row);
}

void DecoderProgram::slide_window(Size circulant) {
  if (by_frames_) return;
  int32_t& start = window_starts_[graph_.blocks[circulant]];
  const Size z = graph_.lifting, wanted = place(circulant, 0);
  const Size now = place(circulant, start - graph_.shifts[circulant]);
  for (Size at = now; at < wanted; at += lanes_) iteration_.add(TaskKind::move, {at + z, at});
  for (Size at = now; at > wanted; at -= lanes_)
    iteration_.add(TaskKind::move, {at - lanes_, at - lanes_ + z});
  start = graph_.shifts[circulant];
}

void DecoderProgram::add_layer(Size layer) {
  const Size first = graph_.layer_starts[layer], end = graph_.layer_starts[layer + 1];
  const Size z = graph_.lifting, row_width = lanes_ / rows_per_vector_;
  const Size copy_size = round_up(z * row_width, lanes_);
  if (first == end) return;

  // A repeated block's circulant has two copies: one to update, and one to tell the change by.
  Size spare = first_spare_;
  std::vector<Size> copies(end - first, -1);
  const auto updated = [&](Size c, Size row) {
    return copies[c - first] < 0 ? place(c, row) : copies[c - first] + row * row_width;
  };
  for (Size c = end - 1; c >= first; --c) {
    slide_window(c);
    if (c == first || graph_.blocks[c] != graph_.blocks[c - 1]) continue;
    copies[c - first] = spare;
    spare += 2 * copy_size;
    for (Size row = 0; row < z; row += rows_per_vector_) {
      iteration_.add(TaskKind::move, {updated(c, row), place(c, row)});
      iteration_.add(TaskKind::move, {updated(c, row) + copy_size, place(c, row)});
    }
  }

  const auto first_gap = std::lower_bound(graph_.gaps.begin(), graph_.gaps.end(), first * z);
  const auto end_gap = std::lower_bound(first_gap, graph_.gaps.end(), end * z);
  const auto for_gaps = [&](TaskKind kind) {
    for (auto gap = first_gap; gap != end_gap; ++gap) {
      iteration_.add(kind, {updated(*gap / z, *gap % z), spare + (gap - first_gap) * lanes_});
    }
  };
  for_gaps(TaskKind::hide);
  for (Size row = 0; row < z; row += rows_per_vector_) {
    iteration_.begin(TaskKind::update, end - first);
    for (Size c = first; c < end; ++c) iteration_.operands.push_back(updated(c, row));
    program_.message_vectors += end - first;
  }
  for_gaps(TaskKind::reveal);

  for (Size c = first; c < end; ++c) {
    if (copies[c - first] < 0) continue;
    slide_window(c);
    for (Size row = 0; row < z; row += rows_per_vector_) {
      iteration_.add(TaskKind::merge,
                     {place(c, row), updated(c, row), updated(c, row) + copy_size});
    }
  }
  program_.max_degree = std::max(program_.max_degree, end - first);
  program_.posterior_count =
      std::max(program_.posterior_count, spare + (end_gap - first_gap) * lanes_);
}

void DecoderProgram::add_checks(Size layer) {
  const Size first = graph_.layer_starts[layer], end = graph_.layer_starts[layer + 1];
  if (!by_frames_) {
    checks_.tasks.push_back({TaskKind::update, 1, static_cast<int32_t>(end - first)});
    for (Size c = first; c < end; ++c) checks_.operands.push_back(place(c, 0));
  }
  if (!by_frames_ && graph_.gaps.empty()) return;
  for (Size row = 0; row < graph_.lifting; ++row) {
    Size degree = 0;
    for (Size c = first; c < end; ++c) {
      const auto offset = static_cast<int32_t>(place(c, row));
      if (by_frames_ && !is_gap(c, row)) {
        checks_.operands.push_back(offset);
        ++degree;
      } else if (!by_frames_ && is_gap(c, row)) {
        gaps_.push_back({static_cast<int32_t>(layer), static_cast<int32_t>(row), offset});
      }
    }
    if (by_frames_) checks_.begin(TaskKind::update, degree);
  }
}

}  // namespace pybp
