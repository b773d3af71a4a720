#include "runtime/decoder_program.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

namespace pybp {

void StepList::begin(TaskKind kind, Size degree) {
  if (tasks.empty() || tasks.back().kind != kind || tasks.back().degree != degree) {
    tasks.push_back({kind, 0, static_cast<int32_t>(degree)});
  }
  ++tasks.back().count;
}

void ProgramLists::add_transfer(TaskKind kind, Size to, Size from, Size second_to, Size second_from,
                                Size edge) {
  iteration.begin(kind);
  transfers.push_back({static_cast<int32_t>(to), static_cast<int32_t>(from),
                       static_cast<int32_t>(second_to), static_cast<int32_t>(second_from),
                       static_cast<int32_t>(edge)});
}

DecoderProgram::DecoderProgram(const TannerGraph& graph, Layout layout, Size lanes) {
  program_.layout = layout;
  program_.lifting = graph.lifting;
  (layout == Layout::frames ? plan_by_frames : plan_by_circulants)(graph, lanes, lists_, program_);
  if (program_.posterior_count > std::numeric_limits<int32_t>::max()) {
    throw std::length_error("this code is too large to decode");
  }
  program_.message_vectors = static_cast<Size>(lists_.iteration.operands.size());
  for (const GraphTask task : lists_.iteration.tasks) {
    if (task.kind == TaskKind::update) program_.row_vectors += task.count;
    program_.max_degree = std::max<Size>(program_.max_degree, task.degree);
  }
  const auto padded = [&](std::vector<int32_t>& offsets) {
    offsets.resize(offsets.size() + program_.max_degree);
    return offsets.data();
  };
  program_.iteration = {list_of(lists_.iteration.tasks), padded(lists_.iteration.operands)};
  const bool in_place = lists_.targets.empty();
  program_.targets = in_place ? program_.iteration.operands : lists_.targets.data();
  program_.sources = in_place ? program_.iteration.operands : padded(lists_.sources);
  program_.transfers = list_of(lists_.transfers);
  program_.checks = {list_of(lists_.checks.tasks), lists_.checks.operands.data()};
  program_.rotations = list_of(lists_.rotations);
  program_.gaps = list_of(lists_.gaps);
}

}  // namespace pybp
