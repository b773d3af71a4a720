// The steps of the circulant layout, where a block of columns moves from buffer to buffer. Its last
// update in an iteration brings it back to its home buffer.
#include "runtime/decoder_program.hpp"
#include "runtime/rounding.hpp"

namespace pybp {
namespace {

// Element i of a buffer is its block's column (i + rotation) % Z.
struct Buffer {
  Size start = 0, rotation = 0;
};

struct Block {
  Buffer home, current;
  Size last_circulant = -1;
  bool wraps = false;    // whether `current` still lacks the copy of its first vector
  bool rotates = false;  // whether its circulants differ in their shifts
};

// The buffers of one circulant's update.
struct Turn {
  Buffer before;  // the block as the layer finds it
  Buffer read, flooding_read, written;
};

class CirculantPlanner {
 public:
  CirculantPlanner(const TannerGraph& graph, Size lanes, ProgramLists& lists, Program& program)
      : graph_(graph),
        z_(graph.lifting),
        lanes_(lanes),
        lists_(lists),
        program_(program),
        blocks_(graph.columns / z_) {
    program.block_stride = round_up(z_, lanes) + lanes;
    for (Size c = 0; c < static_cast<Size>(graph.blocks.size()); ++c) {
      Block& block = block_of(c);
      block.rotates |= block.last_circulant >= 0 && block.home.rotation != graph.shifts[c];
      block.home.rotation = graph.shifts[c];
      block.last_circulant = c;
    }
    for (Block& block : blocks_) {
      block.home.start = take();
      block.current = block.home;
      lists.rotations.push_back(static_cast<int32_t>(block.home.rotation));
    }
    program.home_count = program.posterior_count;
  }

  void add_updates(Size first, Size end) {
    std::vector<Turn> turns;
    for (Size c = first; c < end; ++c) {
      const bool shares_block = c > first && graph_.blocks[c] == graph_.blocks[c - 1];
      turns.push_back(begin_turn(c, shares_block));
    }

    const List<int32_t> gaps = graph_.gaps_in(first, end);
    std::vector<Size> hidden(gaps.count);
    for (Size& place : hidden) place = take_for_layer();
    const auto for_gaps = [&](TaskKind kind, Buffer Turn::* buffer) {
      for (Size i = 0; i < gaps.count; ++i) {
        const Size c = gaps.items[i] / z_, row = gaps.items[i] % z_;
        const Turn& turn = turns[c - first];
        lists_.add_transfer(kind, (turn.*buffer).start + row, hidden[i], turn.read.start + row,
                            hidden[i]);
      }
    };
    for_gaps(TaskKind::hide, &Turn::read);
    const auto first_edge = static_cast<Size>(lists_.iteration.operands.size());
    for (Size row = 0; row < z_; row += lanes_) {
      lists_.iteration.begin(TaskKind::update, end - first);
      for (Size c = first; c < end; ++c) {
        const Turn& turn = turns[c - first];
        lists_.iteration.add(place(turn.read, c, row));
        lists_.targets.push_back(static_cast<int32_t>(turn.written.start + row));
        lists_.sources.push_back(static_cast<int32_t>(place(turn.flooding_read, c, row)));
      }
    }
    for_gaps(TaskKind::reveal, &Turn::written);

    for (Size c = first; c < end; ++c) {
      const Turn& turn = turns[c - first];
      const bool shares_block = c > first && graph_.blocks[c] == graph_.blocks[c - 1];
      make_current(block_of(c), shares_block ? merge(c, turn, first_edge + c - first, end - first)
                                             : turn.written);
    }
    free_.insert(free_.end(), retired_.begin(), retired_.end());
    retired_.clear();
  }

  // Ends each buffer with a copy of its first vector. Moves cost less together, so they wait until
  // one is needed.
  void unwrap() {
    for (Block* block : wrapping_) {
      // Flooding's copy needs no such move, and gets an idle one.
      lists_.add_transfer(TaskKind::move, block->current.start + z_, block->current.start, 0, 0);
      block->wraps = false;
    }
    wrapping_.clear();
  }

  void add_checks(Size first, Size end) {
    const auto layer = static_cast<int32_t>(lists_.checks.tasks.size());
    lists_.checks.tasks.push_back({TaskKind::update, 0, static_cast<int32_t>(end - first)});
    for (Size row = 0; row < z_; row += lanes_) {
      ++lists_.checks.tasks.back().count;
      for (Size c = first; c < end; ++c) lists_.checks.add(place(block_of(c).home, c, row));
    }
    const auto earlier = static_cast<Size>(lists_.gaps.size());
    for (const int32_t gap : graph_.gaps_in(first, end)) {
      const Size c = gap / z_, row = gap % z_;
      lists_.gaps.push_back({layer, static_cast<int32_t>(row),
                             static_cast<int32_t>(place(block_of(c).home, c, row))});
    }
    std::sort(lists_.gaps.begin() + earlier, lists_.gaps.end(),
              [](Gap a, Gap b) { return a.row < b.row; });
  }

 private:
  Block& block_of(Size circulant) { return blocks_[graph_.blocks[circulant]]; }

  // The offset of the posterior that a circulant's row meets.
  Size place(Buffer buffer, Size circulant, Size row) const {
    return buffer.start + (row + graph_.shifts[circulant] - buffer.rotation + z_) % z_;
  }

  // The buffer that was freed last is the likeliest to be in the cache.
  Size take() {
    if (free_.empty()) {
      free_.push_back(program_.posterior_count);
      program_.posterior_count += program_.block_stride;
    }
    const Size start = free_.back();
    free_.pop_back();
    return start;
  }

  Size take_for_layer() { return retired_.emplace_back(take()); }

  Buffer destination(Size c) {
    const Block& block = block_of(c);
    return c == block.last_circulant ? block.home : Buffer{take(), graph_.shifts[c]};
  }

  Turn begin_turn(Size c, bool shares_block) {
    const Block& block = block_of(c);
    if (block.wraps) unwrap();
    Turn turn{block.current, block.current, block.home,
              shares_block ? Buffer{take_for_layer(), graph_.shifts[c]} : destination(c)};
    if (graph_.gaps_in(c, c + 1).count == 0) return turn;
    // Bits are hidden in a copy, as other checks must still see them.
    turn.read = turn.flooding_read = {take_for_layer(), graph_.shifts[c]};
    for (Size row = 0; row < z_; row += lanes_) {
      const Size to = turn.read.start + row;
      lists_.add_transfer(TaskKind::move, to, place(turn.before, c, row), to,
                          place(block.home, c, row));
    }
    return turn;
  }

  // The circulant's message vectors start at `edge`, and lie `degree` apart.
  Buffer merge(Size c, const Turn& turn, Size edge, Size degree) {
    unwrap();
    const Buffer merged = destination(c);
    for (Size row = 0; row < z_; row += lanes_, edge += degree) {
      lists_.add_transfer(TaskKind::merge, merged.start + row, place(block_of(c).current, c, row),
                          turn.written.start + row, place(turn.before, c, row), edge);
    }
    return merged;
  }

  void make_current(Block& block, Buffer buffer) {
    if (block.current.start != block.home.start) retired_.push_back(block.current.start);
    block.current = buffer;
    block.wraps = block.rotates;
    if (block.wraps) wrapping_.push_back(&block);
  }

  const TannerGraph& graph_;
  const Size z_, lanes_;
  ProgramLists& lists_;
  Program& program_;
  std::vector<Block> blocks_;
  std::vector<Block*> wrapping_;
  std::vector<Size> free_;
  std::vector<Size> retired_;  // free once the layer is done
};

}  // namespace

void plan_by_circulants(const TannerGraph& graph, Size lanes, ProgramLists& lists,
                        Program& program) {
  CirculantPlanner planner(graph, lanes, lists, program);
  for (Size layer = 0; layer < graph.layers(); ++layer) {
    const Size first = graph.layer_starts[layer], end = graph.layer_starts[layer + 1];
    if (first == end) continue;
    planner.add_updates(first, end);
    planner.add_checks(first, end);
  }
  planner.unwrap();
}

}  // namespace pybp
