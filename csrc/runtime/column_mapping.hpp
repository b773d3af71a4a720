// Works out a ColumnMap, as runs, which copy far faster than single elements.
#pragma once

#include <vector>

#include "core/decoder.hpp"

namespace pybp {

class ColumnMapping {
 public:
  // `sent` and `shortened` name the decoder's columns. H's column j is the decoder's places[j].
  ColumnMapping(const std::vector<int32_t>& sent, std::vector<int32_t> shortened,
                const std::vector<int32_t>& places);
  ColumnMapping(const ColumnMapping&) = delete;
  ColumnMapping& operator=(const ColumnMapping&) = delete;

  const ColumnMap& view() const { return map_; }

 private:
  ColumnMap map_;
  std::vector<Run> first_copies_, repeats_, reordering_;
  std::vector<int32_t> shortened_;
};

}  // namespace pybp
