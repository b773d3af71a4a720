// What rules and rows share. A rule is a function object that takes a row, a vector of checks with
//
//   degree()                the number of edges
//   receive(i)              edge i's incoming message; once for each edge, before any send
//   recall(i)               what the row knows of edge i, until it is sent
//   incoming(edge)          the incoming message of a recalled edge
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
  // How many edges, at the row's end, stay in registers until they are sent. Min-sum needs five
  // registers for each in int8, and three in floats.
  static constexpr Size most_held = vector_registers / (std::is_integral_v<T> ? 5 : 3);
  static constexpr Size held =
      fixed_degree == any_degree ? vector_registers / 5 : smaller(fixed_degree, most_held);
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

template <class Row, class Message>
PYBP_INLINE void send(Row& row, Size i, Message message) {
  row.send(i, row.recall(i), message);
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
