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
    if (last.from + Size{last.count} * last.stride == from) {
      ++last.count;
      return;
    }
  }
  runs.push_back({to, from, 1, 1, 1});
}

void join_rows(std::vector<Run>& runs) {
  std::vector<Run> joined;
  for (const Run& run : runs) {
    Run* const last = joined.empty() ? nullptr : &joined.back();
    if (last != nullptr && run.stride == last->stride && run.count == last->count &&
        run.from == last->from + last->rows && run.to == last->to + last->rows * last->count) {
      ++last->rows;
    } else {
      joined.push_back(run);
    }
  }
  runs = std::move(joined);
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
  join_rows(first_copies_);
  join_rows(reordering_);
  const bool in_order =
      bits == columns && repeats_.empty() && std::is_sorted(sent.begin(), sent.end());
  map_ = {bits,
          columns,
          in_order,
          std::find(first_bit.begin(), first_bit.end(), -1) == first_bit.end(),
          list_of(first_copies_),
          list_of(repeats_),
          list_of(shortened_),
          list_of(reordering_)};
}

}  // namespace pybp
