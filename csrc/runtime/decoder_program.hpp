// A graph turned into the vector steps of one layout and one vector width.
#pragma once

#include <vector>

#include "core/decoder.hpp"
#include "runtime/tanner_graph.hpp"

namespace pybp {

template <class T>
List<T> list_of(const std::vector<T>& items) {
  return {items.data(), static_cast<Size>(items.size())};
}

struct StepList {
  std::vector<GraphTask> tasks;
  std::vector<int32_t> operands;

  // Opens a group of operands, in the last task if that is of the same sort.
  void begin(TaskKind kind, Size degree = 0);
  void add(Size operand) { operands.push_back(static_cast<int32_t>(operand)); }
};

// The lists that a Program points into.
struct ProgramLists {
  StepList iteration, checks;
  std::vector<int32_t> targets, sources;  // empty if they are the operands
  std::vector<int32_t> rotations;
  std::vector<Gap> gaps;
  std::vector<Transfer> transfers;

  void add_transfer(TaskKind kind, Size to, Size from, Size second_to, Size second_from,
                    Size edge = 0);
};

// These fill the lists, and the program's sizes in the layout.
//
// Where two circulants of a layer meet one block, both read it as it was before the layer. The
// first sets it, and each later one's change is then merged. Both layouts do the same arithmetic in
// the same order, so a frame's result does not depend on the layout.
void plan_by_frames(const TannerGraph& graph, Size lanes, ProgramLists& lists, Program& program);
void plan_by_circulants(const TannerGraph& graph, Size lanes, ProgramLists& lists,
                        Program& program);

class DecoderProgram {
 public:
  DecoderProgram(const TannerGraph& graph, Layout layout, Size lanes);
  DecoderProgram(const DecoderProgram&) = delete;
  DecoderProgram& operator=(const DecoderProgram&) = delete;

  const Program& view() const { return program_; }

 private:
  ProgramLists lists_;
  Program program_;
};

}  // namespace pybp
