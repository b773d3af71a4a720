// The inner loops of building a code and of planning its encoder.
#pragma once

#include <cstdint>

#include "core/kernel_table.hpp"

namespace pybp {

// A Tanner graph that grows one column at a time.
struct GrowingGraph {
  Size rows, capacity;
  const int32_t* column_start;  // (columns + 1), into column_rows and draws
  int32_t* column_rows;         // (edges)
  const int32_t* draws;         // (edges) random numbers, at least 0, that break ties
  int32_t* row_degree;          // (rows)
  int32_t* neighbour_count;     // (rows)
  int32_t* neighbours;          // (rows, capacity) the rows that share a column with each row
};

struct ConstructionKernels {
  // Gaussian elimination over GF(2), on a vector of `words` words whose first `bits` bits count
  // and whose others ride along. Row b of `basis` (bits, words) is zero or has b as its lowest bit.
  // Reduces the vector in place; if something is left, adds that to the basis and returns true.
  bool (*extend_basis)(uint64_t* basis, Size bits, Size words, uint64_t* vector);

  // Progressive edge growth: joins each edge of the column to a farthest row of least degree.
  // Needs 2 (rows + 1) numbers of scratch, and room for the column's degree in every neighbour
  // list.
  void (*grow_column)(const GrowingGraph& graph, Size column, int32_t* scratch);
};

PYBP_KERNEL_TABLE(ConstructionKernels);

}  // namespace pybp
