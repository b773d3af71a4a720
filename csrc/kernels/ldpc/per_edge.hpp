// What rules and rows share. A rule is a function object that takes a row, a vector of checks with
//
//   degree()           the number of edges
//   receive(i)         edge i's incoming message; once for each edge, before any send
//   received(i)        the same again, until it is sent; only where messages are LLRs
//   send(i, message)   edge i's outgoing message
//   temporary(k)       an array of one vector for each edge, k < 3
#pragma once

#include "core/check_node.hpp"
#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

// As a template argument: the degree is known only at run time.
constexpr int any_degree = 0;

// One vector for each edge: registers if the degree is fixed, else scratch memory.
template <class T, int fixed_degree>
struct PerEdge {
  Vec<T> values[fixed_degree];

  PYBP_INLINE explicit PerEdge(Vec<T>* /*scratch*/) {}
  PYBP_INLINE Vec<T>& operator[](int edge) { return values[edge]; }
};

template <class T>
struct PerEdge<T, any_degree> {
  Vec<T>* values;

  PYBP_INLINE explicit PerEdge(Vec<T>* scratch) : values(scratch) {}
  PYBP_INLINE Vec<T>& operator[](int edge) { return values[edge]; }
};

template <class T, int fixed_degree>
struct RowBase {
  static constexpr int known_degree = fixed_degree;
  int edges;
  Vec<T>* scratch;  // scratch_per_edge * edges vectors

  PYBP_INLINE int degree() const { return fixed_degree == any_degree ? edges : fixed_degree; }
  PYBP_INLINE PerEdge<T, fixed_degree> temporary(int k) const {
    return PerEdge<T, fixed_degree>(scratch + k * edges);
  }
};

// Whether a step is known, when compiling, to be a pass's first, which has nothing to combine with.
template <class Row>
PYBP_INLINE bool is_known_first(const Row& /*row*/, int step) {
  return Row::known_degree != any_degree && step == 0;
}

// Calls visit(i) for each edge, unrolled if the degree is fixed.
template <class Row, class Visit>
PYBP_INLINE void for_each_edge(const Row& row, Visit visit) {
  if constexpr (Row::known_degree == any_degree) {
    const int degree = row.degree();
#pragma GCC unroll 4
    for (int i = 0; i < degree; ++i) visit(i);
  } else {
    PYBP_UNROLL
    for (int i = 0; i < Row::known_degree; ++i) visit(i);
  }
}

}  // namespace pybp::PYBP_ISA
