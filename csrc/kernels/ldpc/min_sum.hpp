// Min-sum: each edge gets the smallest magnitude among the others, with the product of their signs.
#pragma once

#include "kernels/ldpc/beliefs.hpp"
#include "kernels/ldpc/corrections.hpp"
#include "kernels/ldpc/per_edge.hpp"

namespace pybp::PYBP_ISA {

// Keeps the minima before and after each edge, which takes fewer operations than the usual search
// for the two smallest.
template <class T, class Correction>
struct MinSum {
  using Form = Llrs<T>;
  Correction correction;

  // The row's last edges are held in registers. Any before them are read twice, in groups.
  template <class Row>
  PYBP_INLINE void operator()(Row& row) const {
    constexpr bool fixed = Row::known_degree != any_degree;
    constexpr Size held = fixed ? smaller(Row::known_degree, most_held) : 2 * group;
    constexpr Size most_early = fixed ? Row::known_degree - held : group;
    constexpr Size most_odd = smaller(most_early, group - 1);
    const bool holds = row.degree() >= held;
    const Size early = fixed ? most_early : opaque(row.degree() - (holds ? held : 0));
    const Size odd = Size(size_t(early) % group);

    Sweep<Row> sweep{correction, row, correction.ceiling, correction.ceiling};
    [[maybe_unused]] auto before = row.template temporary<Unsigned<T>>(0);
    with_count<most_odd>(odd,
                         [&](auto count) PYBP_LAMBDA_INLINE { sweep.template receive<count>(0); });
    if constexpr (most_early >= group) {
      for (Size i = odd; i < early; i += group) {
        before[i] = sweep.so_far;
        sweep.template receive<group>(i);
      }
    }
    if (holds) sweep.template receive_and_answer<held>(early);
    if constexpr (most_early >= group) {
      for (Size i = early - group; i >= odd; i -= group)
        sweep.template answer_again<group>(i, before[i]);
    }
    with_count<most_odd>(odd, [&](auto count) PYBP_LAMBDA_INLINE {
      sweep.template answer_again<count>(0, correction.ceiling);
    });
  }

 private:
  // An int8 edge takes two registers while it is held, and five while it is answered.
  static constexpr Size most_held = vector_registers / (std::is_integral_v<T> ? 4 : 3),
                        most_answered = vector_registers / 5;
  static constexpr Size group = vector_registers / 8;

  // One row's way forwards, receiving, and back again, sending.
  template <class Row>
  struct Sweep {
    using Edge = decltype(std::declval<Row&>().recall(0));
    const Correction& correction;
    Row& row;
    Magnitude<T> so_far, after;
    Vec<T> signs{0};

    template <Size count>
    PYBP_INLINE void receive(Size first, Edge* edges = nullptr) {
      PYBP_UNROLL
      for (Size k = 0; k < count; ++k) {
        // Not const: GCC 12 keeps a const pair of vectors in memory.
        Edge edge = row.receive(first + k);
        if (edges != nullptr) edges[k] = edge;
        signs ^= row.incoming(edge);
        so_far = least(so_far, magnitude_of(row.incoming(edge)));
      }
      if (Row::known_degree == any_degree) signs = opaque(signs);
    }

    // The back part is as long as the registers that the front part leaves allow.
    template <Size count>
    PYBP_INLINE void receive_and_answer(Size first) {
      constexpr Size back = count <= most_answered ? count
                                                   : larger((vector_registers - 3 - 2 * count) / 3,
                                                            count - most_answered);
      constexpr Size front = count - back;
      Edge edges[count];
      const Magnitude<T> before_front = so_far;
      receive<front>(first, edges);
      const Magnitude<T> before_back = so_far;
      receive<back>(first + front, edges + front);
      answer<back, true>(first + front, edges + front, before_back);
      if constexpr (front > 0) {
        // Working the magnitudes out again is quicker than spilling them.
        PYBP_UNROLL
        for (Size k = 0; k < front; ++k) edges[k] = opaque(edges[k]);
        answer<front>(first, edges, before_front);
      }
    }

    template <Size count>
    PYBP_INLINE void answer_again(Size first, Magnitude<T> before) {
      Edge edges[count];
      PYBP_UNROLL
      for (Size k = 0; k < count; ++k) edges[k] = row.recall(first + k);
      answer<count>(first, edges, before);
    }

    // Sends on `count` edges, last to first. They all finish one step before the next begins, so
    // that neighbouring instructions are independent.
    template <Size count, bool ends_row = false>
    PYBP_INLINE void answer(Size first, const Edge* edges, Magnitude<T> before) {
      const auto downwards = [](auto visit) PYBP_LAMBDA_INLINE {
        PYBP_UNROLL
        for (Size k = count - 1; k >= 0; --k) visit(k);
      };
      const auto in = [&](Size k) PYBP_LAMBDA_INLINE { return row.incoming(edges[k]); };
      Magnitude<T> others[count];
      Vec<T> messages[count];
      PYBP_UNROLL
      for (Size k = 0; k < count; ++k) {
        others[k] = before;
        before = least(before, magnitude_of(in(k)));
      }
      downwards([&](Size k) PYBP_LAMBDA_INLINE {
        const bool last = ends_row && k == count - 1;
        others[k] = opaque(last ? others[k] : least(others[k], after));
        after = last ? magnitude_of(in(k)) : least(after, magnitude_of(in(k)));
      });
      // A float factor can bring in the row's sign, which saves each edge an operation.
      constexpr bool signed_factor =
          std::is_floating_point_v<T> && std::is_same_v<Correction, Scale<T>>;
      downwards([&](Size k) PYBP_LAMBDA_INLINE {
        if constexpr (signed_factor)
          others[k] = opaque(others[k] * with_sign_of(correction.factor, signs));
        else
          others[k] = opaque(correction.for_edge(others[k], row, first + k));
      });
      downwards([&](Size k) PYBP_LAMBDA_INLINE {
        const Vec<T> sign = signed_factor ? in(k) : signs ^ in(k);
        messages[k] = opaque(with_sign_of(bitwise_cast<T>(others[k]), sign));
      });
      downwards([&](Size k) PYBP_LAMBDA_INLINE { row.send(first + k, edges[k], messages[k]); });
    }
  };
};

// Calls use(rule) with the min-sum rule that the settings describe.
template <class T, class Use>
PYBP_INLINE auto with_min_sum(const RuleSettings& settings, Vec<T> lane_offsets, T largest_message,
                              Use use) {
  // No correction at all is an offset of 0 in int8 and a scale of 1 in floats: whichever is
  // cheaper.
  if (std::is_integral_v<T> ? settings.scale == 1 : settings.offset != 0) {
    return use(MinSum<T, Offset<T>>{{lane_offsets, largest_message}});
  }
  return use(MinSum<T, Scale<T>>{{settings.scale, largest_message}});
}

}  // namespace pybp::PYBP_ISA
