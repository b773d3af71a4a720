// What rules and rows share. A rule is a function object that takes a row, a vector of checks with
//
//   degree()                the number of edges
//   receive(i)              what the row knows of edge i; once for each edge, before any send
//   recall(i)               the same again, until it is sent
//   incoming(edge)          that edge's incoming message
//   send(i, edge, message)  edge i's outgoing message
//   temporary(k)            an array of one vector for each edge, k < scratch_per_edge
#pragma once

#include "core/check_node.hpp"
#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

// As a template argument: the degree is known only at run time.
constexpr Size any_degree = 0;

// One vector for each edge: registers if the degree is fixed, else scratch memory.
template <class T, Size fixed_degree>
struct PerEdge {
  Vec<T> values[fixed_degree];

  PYBP_INLINE explicit PerEdge(Vec<T>* /*scratch*/) {}
  PYBP_INLINE Vec<T>& operator[](Size edge) { return values[edge]; }
};

template <class T>
struct PerEdge<T, any_degree> {
  Vec<T>* values;

  PYBP_INLINE explicit PerEdge(Vec<T>* scratch) : values(scratch) {}
  PYBP_INLINE Vec<T>& operator[](Size edge) { return values[edge]; }
};

template <class T, Size fixed_degree>
struct RowBase {
  static constexpr Size known_degree = fixed_degree;
  Size edges;
  Vec<T>* scratch;  // scratch_per_edge * edges vectors

  PYBP_INLINE Size degree() const { return fixed_degree == any_degree ? edges : fixed_degree; }

  template <class Item = T>
  PYBP_INLINE PerEdge<Item, fixed_degree> temporary(Size k) const {
    return PerEdge<Item, fixed_degree>(reinterpret_cast<Vec<Item>*>(scratch) + k * edges);
  }

  // For rows that know nothing else of an edge.
  static PYBP_INLINE Vec<T> incoming(Vec<T> edge) { return edge; }
};

// Calls use(count) with the count as a constant, unless it is 0.
template <Size most, class Use>
PYBP_INLINE void with_count(Size count, Use use) {
  if constexpr (most > 0) {
    if (count == most)
      use(std::integral_constant<Size, most>());
    else
      with_count<most - 1>(count, use);
  }
}

// Calls visit(0) to visit(count - 1), unrolled if the row's degree is fixed.
template <class Row, class Visit>
PYBP_INLINE void for_each_step(const Row& /*row*/, Size count, Visit visit) {
  if constexpr (Row::known_degree == any_degree) {
    for (Size i = 0; i < count; ++i) visit(i);
  } else {
    PYBP_UNROLL
    for (Size i = 0; i < count; ++i) visit(i);
  }
}

template <class Row, class Visit>
PYBP_INLINE void for_each_edge(const Row& row, Visit visit) {
  for_each_step(row, row.degree(), visit);
}

}  // namespace pybp::PYBP_ISA
