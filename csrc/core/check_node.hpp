// The check-node rules, and the kernel that applies one to rows of LLRs.
#pragma once

#include "core/kernel_table.hpp"

namespace pybp {

enum class Rule {
  sum_product,
  tanh,
  gallager_phi,
  min_sum,
  // The rest work on hard decisions, and only whole decoders use them.
  bit_flipping,
  weighted_bit_flipping,
  gallager_a,
  gallager_b,
};

constexpr bool on_hard_decisions(Rule rule) { return rule >= Rule::bit_flipping; }

struct RuleSettings {
  Rule rule = Rule::sum_product;
  // Min-sum uses at most one of these.
  double scale = 1;
  double offset = 0;
};

// Vectors of scratch memory that a rule needs for each edge.
constexpr Size scratch_per_edge = 2;
constexpr Size widest_vector_bytes = 64;

constexpr Size check_node_workspace_bytes(Size degree) {
  return (scratch_per_edge + 3) * (degree + 16) * widest_vector_bytes;
}

template <class T>
struct CheckNodeKernels {
  // `in` and `out` are (rows, degree), and may be the same array. Returns false if `in` has a NaN.
  bool (*update)(const RuleSettings& rule, const T* in, T* out, Size rows, Size degree,
                 void* workspace);
};

PYBP_KERNEL_TABLE(CheckNodeKernels<float>);
PYBP_KERNEL_TABLE(CheckNodeKernels<double>);

}  // namespace pybp
