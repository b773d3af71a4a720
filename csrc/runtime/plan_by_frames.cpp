// The steps of the frame layout, where each column is one vector and is updated in place.
#include <algorithm>

#include "runtime/decoder_program.hpp"
#include "runtime/rounding.hpp"

namespace pybp {
namespace {

class FramePlanner {
 public:
  FramePlanner(const TannerGraph& graph, Size lanes, ProgramLists& lists, Program& program)
      : graph_(graph), z_(graph.lifting), lanes_(lanes), lists_(lists), program_(program) {
    program.home_count = round_up(graph.columns, column_padding) * lanes;
    program.posterior_count = program.home_count;
  }

  void add_updates(Size first, Size end) {
    // A repeated block's circulant has two copies: one to update, and one to tell the change by.
    const Size copy_size = z_ * lanes_;
    Size spare = program_.home_count;
    copies_.assign(end - first, -1);
    const auto updated = [&](Size c, Size row) {
      return copies_[c - first] < 0 ? place(c, row) : copies_[c - first] + row * lanes_;
    };
    for (Size c = first + 1; c < end; ++c) {
      if (graph_.blocks[c] != graph_.blocks[c - 1]) continue;
      copies_[c - first] = spare;
      spare += 2 * copy_size;
      for (Size row = 0; row < z_; ++row) {
        transfer(TaskKind::move, updated(c, row), place(c, row));
        transfer(TaskKind::move, updated(c, row) + copy_size, place(c, row));
      }
    }

    const List<int32_t> gaps = graph_.gaps_in(first, end);
    const auto for_gaps = [&](TaskKind kind) {
      for (Size i = 0; i < gaps.count; ++i)
        transfer(kind, updated(gaps.items[i] / z_, gaps.items[i] % z_), spare + i * lanes_);
    };
    for_gaps(TaskKind::hide);
    const auto first_edge = static_cast<Size>(lists_.iteration.operands.size());
    for (Size row = 0; row < z_; ++row) {
      lists_.iteration.begin(TaskKind::update, end - first);
      for (Size c = first; c < end; ++c) lists_.iteration.add(updated(c, row));
    }
    for_gaps(TaskKind::reveal);

    for (Size c = first; c < end; ++c) {
      if (copies_[c - first] < 0) continue;
      for (Size row = 0; row < z_; ++row)
        lists_.add_transfer(TaskKind::merge, place(c, row), place(c, row), updated(c, row),
                            updated(c, row) + copy_size,
                            first_edge + row * (end - first) + c - first);
    }
    program_.posterior_count = std::max(program_.posterior_count, spare + gaps.count * lanes_);
  }

  void add_checks(Size first, Size end) {
    const List<int32_t> gaps = graph_.gaps_in(first, end);
    for (Size row = 0; row < z_; ++row) {
      Size degree = 0;
      for (Size c = first; c < end; ++c) {
        if (std::binary_search(gaps.begin(), gaps.end(), c * z_ + row)) continue;
        lists_.checks.add(place(c, row));
        ++degree;
      }
      lists_.checks.begin(TaskKind::update, degree);
    }
  }

 private:
  Size place(Size circulant, Size row) const {
    return (graph_.blocks[circulant] * z_ + (graph_.shifts[circulant] + row) % z_) * lanes_;
  }

  void transfer(TaskKind kind, Size to, Size from) {
    lists_.add_transfer(kind, to, from, to, from);
  }

  const TannerGraph& graph_;
  const Size z_, lanes_;
  ProgramLists& lists_;
  Program& program_;
  std::vector<Size> copies_;
};

}  // namespace

void plan_by_frames(const TannerGraph& graph, Size lanes, ProgramLists& lists, Program& program) {
  FramePlanner planner(graph, lanes, lists, program);
  for (Size layer = 0; layer < graph.layers(); ++layer) {
    const Size first = graph.layer_starts[layer], end = graph.layer_starts[layer + 1];
    if (first < end) planner.add_updates(first, end);
    planner.add_checks(first, end);
  }
}

}  // namespace pybp
