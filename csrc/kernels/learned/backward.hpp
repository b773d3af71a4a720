// One iteration of weighted min-sum, backwards: the decoder's program in reverse, on gradients.
//
// Forward, an edge takes    in = posterior - old message
// and sends                 message = sign(u) max(scale |u| - offset, 0)
// where u is plain min-sum's answer, which is one of the other inputs, up to its sign.
#pragma once

#include "kernels/ldpc/min_sum.hpp"
#include "kernels/nn/across_lanes.hpp"

namespace pybp::PYBP_ISA {

using Floats = Vec<float>;

// Sums each edge's two weight gradients over the lanes. Edges come last to first, and wait in a
// ring until there are enough to reduce together.
struct WeightGradients {
  Floats* ring;  // for each place, a scale's gradient and minus an offset's
  Size last_place;
  float* sums;  // (2, stride)
  Size stride;
  Size summed = stride;  // the edges from here on are done

  static constexpr Size places_for(Size max_degree) {
    return Size{2} << (63 - __builtin_clzll(max_degree + weight_padding));
  }

  PYBP_INLINE Floats* of(Size edge) const { return ring + 2 * (edge & last_place); }

  PYBP_INLINE void sum_from(Size edge) {
    while (summed - lanes<float> >= edge) {
      summed -= lanes<float>;
      add_totals(of(summed), sums + summed, stride);
    }
  }

  static PYBP_NOINLINE void add_totals(const Floats* waiting, float* to, Size stride) {
    for (Size kind = 0; kind < 2; ++kind, to += stride) {
      __builtin_prefetch(to - 4 * lanes<float>);
      const auto at = [=](Size i) PYBP_LAMBDA_INLINE { return waiting[2 * i + kind]; };
      const Floats totals = reduce_each<float>(at, Add());
      store(to, kind == 0 ? load(to) + totals : load(to) - totals);
    }
  }
};

// Where the backward pass has got to. Its arrays hold the loss's gradient by what they name.
struct BackwardCursor {
  float* posteriors;
  float* source;         // flooding's copy of the posteriors
  float* messages;       // negated
  const float* inputs;   // as the forward pass recorded them
  const float* weights;  // (2, stride)
  Floats* scratch;
  WeightGradients gradients;
  const int32_t* operands;
  Size edge;
};

struct NoCorrection {
  Floats ceiling{Llrs<float>::largest_message};

  template <class Row>
  PYBP_INLINE Floats for_edge(Floats m, const Row& /*row*/, Size /*edge*/) const {
    return m;
  }
};

// A row for MinSum, which works out each u again from the recorded inputs and sends it here.
template <bool flooding, Size fixed_degree>
struct BackwardRow : RowBase<float, fixed_degree> {
  const BackwardCursor& at;
  const Floats* inputs;
  Floats* by_messages;
  const float* scales;
  // The edge of the smallest magnitude, and the second smallest magnitude. Of equals, the first is
  // the smaller, as edges are sent last to first.
  Vec<int32_t> least_edge{-1};
  Floats second{-1};
  // The gradient by both of those magnitudes together, and by the second.
  Floats by_both{0}, by_second{0};

  PYBP_INLINE BackwardRow(const BackwardCursor& cursor, Size row_degree)
      : RowBase<float, fixed_degree>{row_degree, cursor.scratch},
        at(cursor),
        inputs(reinterpret_cast<const Floats*>(at.inputs) + at.edge),
        by_messages(reinterpret_cast<Floats*>(at.messages) + at.edge),
        scales(at.weights + at.edge) {}

  PYBP_INLINE Floats receive(Size i) const {
    // The tape is seldom still in the nearer caches.
    __builtin_prefetch(inputs + i - 48);
    return inputs[i];
  }
  PYBP_INLINE Floats recall(Size i) const { return inputs[i]; }

  PYBP_INLINE void send(Size i, Floats in, Floats u) {
    const Floats scale(scales[i]), offset(scales[at.gradients.stride + i]), size = abs(u);
    const Floats by_message = load(at.posteriors + at.operands[i]) - by_messages[i];
    const Floats by_corrected =
        select(size * scale > offset, with_sign_of(by_message, u), Floats(0));
    Floats* const by_weights = at.gradients.of(at.edge + i);
    by_weights[0] = by_corrected * size;
    by_weights[1] = by_corrected;

    const Floats by_size = by_corrected * scale;
    const Mask<float> is_least = abs(in) <= size;
    least_edge = select(batch_bool_cast<int32_t>(is_least), Vec<int32_t>(int32_t(i)), least_edge);
    second = select(is_least, size, second);
    by_second = select(is_least, by_size, by_second);
    by_both += by_size;
  }

  // After the sends: hands the gradients on to the posteriors and the old messages.
  PYBP_INLINE void pass_back() {
    const Floats by_least = by_both - by_second;
    for_each_edge(*this, [&](Size i) PYBP_LAMBDA_INLINE {
      const Floats in = inputs[i];
      const Mask<float> is_least = batch_bool_cast<float>(least_edge == int32_t(i));
      const Mask<float> is_second = select(is_least, Floats(-2), abs(in)) == second;
      const Floats by_input =
          with_sign_of(select(is_least, by_least, select(is_second, by_second, Floats(0))), in);
      by_second = select(is_second, Floats(0), by_second);

      const int32_t column = at.operands[i];
      const Floats total = load(at.posteriors + column) + by_input;
      by_messages[i] = total;
      if constexpr (flooding)
        store(at.source + column, load(at.source + column) + by_input);
      else
        store(at.posteriors + column, total);
    });
  }
};

// Rows of degree 3 up to this get code of their own, in both directions.
constexpr Size widest_trained_in_registers = 8;

template <bool flooding>
class Backward {
 public:
  // `at` starts at the end of the operands and of the edges. In flooding, its source starts as
  // zeros, and the caller adds it to the posteriors afterwards.
  static void iterate(const Program& program, BackwardCursor at) {
    const Transfer* transfer = program.transfers.end();
    for (Size t = program.iteration.tasks.count; t-- > 0;) {
      const GraphTask task = program.iteration.tasks.items[t];
      if (task.kind == TaskKind::update) {
        update<widest_trained_in_registers>(at, task);
        continue;
      }
      for (int i = 0; i < task.count; ++i) {
        undo(task.kind, at.posteriors, *--transfer);
        if (flooding && task.kind != TaskKind::merge) undo(task.kind, at.source, *transfer);
      }
    }
  }

 private:
  template <Size degree>
  static PYBP_INLINE void update(BackwardCursor& at, GraphTask task) {
    if constexpr (degree < 3)
      update_rows<any_degree>(at, task);
    else if (task.degree == degree)
      update_rows<degree>(at, task);
    else
      update<degree - 1>(at, task);
  }

  template <Size fixed_degree>
  static PYBP_NOINLINE PYBP_FLATTEN void update_rows(BackwardCursor& start, GraphTask task) {
    // A local copy: the compiler must assume that a vector store changes anything else.
    BackwardCursor at = start;
    for (int left = task.count; left > 0; --left) {
      at.operands -= task.degree;
      at.edge -= task.degree;
      BackwardRow<flooding, fixed_degree> row(at, task.degree);
      MinSum<float, NoCorrection>()(row);
      row.pass_back();
      at.gradients.sum_from(at.edge);
    }
    start = at;
  }

  // In the frame layout a merge is in place, and flooding's copy has the same offsets.
  static void undo(TaskKind kind, float* gradients, Transfer transfer) {
    float* const to = gradients + transfer.to;
    float* const from = gradients + transfer.from;
    if (kind == TaskKind::merge) {
      float* const after = gradients + transfer.second_to;
      float* const before = gradients + transfer.second_from;
      store(after, load(after) + load(to));
      store(before, load(before) - load(to));
    } else if (kind == TaskKind::hide) {
      store(to, load(from));
      store(from, Floats(0));
    } else {
      store(from, load(from) + load(to));
      store(to, Floats(0));
    }
  }
};

}  // namespace pybp::PYBP_ISA
