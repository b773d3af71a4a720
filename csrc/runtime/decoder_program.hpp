// Turns a graph into the vector steps of one layout and one vector width.
#pragma once

#include <vector>

#include "core/decoder.hpp"
#include "runtime/tanner_graph.hpp"

namespace pybp {

template <class T>
List<T> list_of(const std::vector<T>& items) {
  return {items.data(), static_cast<Size>(items.size())};
}

// Where two circulants of a layer meet one block, the first updates it in place. Each later one
// updates a copy made before the layer, and its change is then merged. Both layouts do the same
// arithmetic in the same order, so a frame's result does not depend on the layout.
class DecoderProgram {
 public:
  DecoderProgram(const TannerGraph& graph, Layout layout, Size lanes);
  DecoderProgram(const DecoderProgram&) = delete;
  DecoderProgram& operator=(const DecoderProgram&) = delete;

  const Program& view() const { return program_; }

 private:
  struct StepList {
    std::vector<GraphTask> tasks;
    std::vector<int32_t> operands;

    // Opens a group of operands, in the last task if that is of the same sort.
    void begin(TaskKind kind, Size degree = 0);
    void add(TaskKind kind, std::initializer_list<Size> group);
  };

  void add_layer(Size layer);
  void add_checks(Size layer);
  void slide_window(Size circulant);
  Size place(Size circulant, Size row) const;
  bool is_gap(Size circulant, Size row) const;

  const TannerGraph& graph_;
  const bool by_frames_;
  const Size lanes_;
  const Size rows_per_vector_;
  Size first_spare_ = 0;
  Program program_;
  StepList iteration_, checks_;
  std::vector<int32_t> window_starts_;
  std::vector<Gap> gaps_;
};

}  // namespace pybp
