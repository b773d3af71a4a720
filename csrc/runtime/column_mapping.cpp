#include "runtime/column_mapping.hpp"

#include <algorithm>
#include <utility>

#include "runtime/decoder_program.hpp"

namespace pybp {
namespace {

void append(std::vector<Run>& runs, int32_t to, int32_t from) {
  if (!runs.empty() && runs.back().to + runs.back().count == to) {
    Run& last = runs.back();
    if (last.count == 1) last.stride = from - last.from;
    if (last.from + last.count * last.stride == from) {
      ++last.count;
      return;
    }
  }
  runs.push_back({to, from, 1, 1});
}

}  // namespace

ColumnMapping::ColumnMapping(const std::vector<int32_t>& sent, std::vector<int32_t> shortened,
                             const std::vector<int32_t>& places)
    : shortened_(std::move(shortened)) {
  const auto bits = static_cast<int32_t>(sent.size()),
             columns = static_cast<int32_t>(places.size());
  std::vector<int32_t> first_bit(columns, -1);
  for (int32_t bit = 0; bit < bits; ++bit) {
    if (first_bit[sent[bit]] < 0)
      first_bit[sent[bit]] = bit;
    else
      append(repeats_, sent[bit], bit);
  }
  const bool reorders = !std::is_sorted(places.begin(), places.end());
  for (int32_t column = 0; column < columns; ++column) {
    if (first_bit[column] >= 0) append(first_copies_, column, first_bit[column]);
    if (reorders) append(reordering_, column, places[column]);
  }
  const bool in_order =
      bits == columns && repeats_.empty() && std::is_sorted(sent.begin(), sent.end());
  map_ = {bits,
          columns,
          in_order,
          list_of(first_copies_),
          list_of(repeats_),
          list_of(shortened_),
          list_of(reordering_)};
}

}  // namespace pybp
