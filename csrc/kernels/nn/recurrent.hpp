// Recurrent layers, and back-propagation through time.
//
// A group of sequences advances together, so that a step is one product [h, x] W + b over a small
// matrix that stays in the cache. With the longest sequence first, those that have not yet ended
// are its first rows. Each step also leaves its [h, x] and its deltas in its own rows of the chunk,
// so the weights' gradient is one product over all steps, like a dense layer's.
#pragma once

#include "kernels/nn/cells.hpp"
#include "kernels/nn/dense.hpp"

namespace pybp::PYBP_ISA {

template <class T, class Cell>
class RecurrentPass {
 public:
  RecurrentPass(const Model<T>& model, const Layer<T>& layer, const Share<T>& share, Cell cell)
      : layer_(layer),
        source_(layer.previous()),
        weights_(*layer.weights),
        recurrence_(*layer.recurrence),
        share_(share),
        cell_(cell),
        steps_of_(model.level[source_.level - 1].parts),
        units_(layer.width),
        hx_(own(recurrence_.hx)),
        z_(own(recurrence_.z)),
        c_(own(recurrence_.c)) {}

  PYBP_NOINLINE void forward(Lookahead* lookahead) {
    for_each_group([&] { return forward_group(lookahead); });
  }

  PYBP_NOINLINE void backward(Lookahead* lookahead) {
    for_each_group([&] { return backward_group(lookahead); });
    if (!source_.deltas.data) return;
    const Range rows = share_.rows[source_.level];
    activate_backward(source_.activation, source_.outputs.from(rows.begin),
                      source_.deltas.from(rows.begin), rows.size(), source_.width);
  }

 private:
  static constexpr bool has_c = std::is_same_v<Cell, LstmCell<T>>;

  struct Member {
    Size sequence, first_row, length;
  };

  Matrix<T> own(Matrix<T> scratch) const {
    return scratch.from(share_.worker->rank * recurrence_.group_rows);
  }

  bool keeps_last_only() const { return layer_.level < source_.level; }

  // Stops when the function returns false.
  template <class Function>
  void for_each_group(Function function) {
    const Range sequences = share_.rows[source_.level - 1];
    const Size size = ceil_div(sequences.size(), ceil_div(sequences.size(), largest_group));
    for (Size first = sequences.begin; first < sequences.end; first += size) {
      count_ = 0;
      for (Size i = first; i < smaller(first + size, sequences.end); ++i) enlist(i);
      if (count_ > 0 && !function()) return;
    }
  }

  void enlist(Size sequence) {
    const Range steps = steps_of_[sequence];
    if (steps.size() == 0) return;
    Size place = count_++;
    for (; place > 0 && members_[place - 1].length < steps.size(); --place) {
      members_[place] = members_[place - 1];
    }
    members_[place] = {sequence, steps.begin, steps.size()};
  }

  // One long sequence can take far more than the time allowed between two looks at Ctrl-C.
  bool interrupted(Size active) {
    work_since_poll_ += active * (weights_.inputs * weights_.outputs + 1000);
    if (work_since_poll_ < (Size{1} << 20)) return false;
    work_since_poll_ = 0;
    return share_.worker->interrupted();
  }

  PYBP_INLINE CellRows<T> cell_rows(Size member, Size row) const {
    CellRows<T> rows{z_.row(member), hx_.row(member), c_.row(member), nullptr, nullptr};
    if (weights_.deltas.data) rows.kept_gates = weights_.deltas.row(row);
    if (weights_.deltas.data && has_c) rows.kept_c = recurrence_.kept_c.row(row);
    return rows;
  }

  // Null if the sequence starts from zeros, as sentences always do.
  T* state_of(Size member) const {
    if (!share_.state.data || source_.level > 1) return nullptr;
    return share_.state.row(members_[member].sequence) + recurrence_.state_offset;
  }

  void start(Size member) const {
    if (const T* const state = state_of(member)) {
      copy_columns(state, units_, hx_.row(member));
      if (has_c) copy_columns(state + units_, units_, c_.row(member));
    } else {
      fill_row(T(0), units_, hx_.row(member));
      fill_row(T(0), units_, c_.row(member));
    }
  }

  void finish(Size member) const {
    if (keeps_last_only()) {
      copy_columns(hx_.row(member), units_, layer_.outputs.row(members_[member].sequence));
    }
    if (T* const state = state_of(member)) {
      std::memcpy(state, hx_.row(member), units_ * sizeof(T));
      if (has_c) std::memcpy(state + units_, c_.row(member), units_ * sizeof(T));
    }
  }

  bool forward_group(Lookahead* lookahead) {
    for (Size i = 0; i < count_; ++i) start(i);
    for (Size step = 0, active = count_; active > 0; ++step) {
      for (Size i = 0; i < active; ++i) {
        const Size row = members_[i].first_row + step;
        copy_row(source_.outputs.row(row), source_.width, hx_.row(i) + units_);
        if (weights_.sources.data) copy_row(hx_.row(i), weights_.inputs, weights_.sources.row(row));
      }
      apply_weights(weights_, rows_of(hx_), active, z_, Finish::none, lookahead);
      for (Size i = 0; i < active; ++i) {
        const Size row = members_[i].first_row + step;
        cell_.forward(cell_rows(i, row));
        if (!keeps_last_only()) copy_row(hx_.row(i), units_, layer_.outputs.row(row));
        // For each member, as its rows may lie in fresh huge pages, which are slow to get.
        if (interrupted(1)) return false;
      }
      while (active > 0 && members_[active - 1].length == step + 1) finish(--active);
    }
    return true;
  }

  // Here `hx_`, `z_` and `c_` hold gradients.
  bool backward_group(Lookahead* lookahead) {
    for (Size step = members_[0].length - 1, active = 0; step >= 0; --step) {
      for (; active < count_ && members_[active].length > step; ++active) {
        fill_row(T(0), units_, c_.row(active));
        fill_row(T(0), units_, hx_.row(active));
        if (!keeps_last_only()) continue;
        copy_row(layer_.deltas.row(members_[active].sequence), units_, hx_.row(active));
      }
      for (Size i = 0; i < active; ++i) {
        const Size row = members_[i].first_row + step;
        if (!keeps_last_only()) add_row(layer_.deltas.row(row), units_, hx_.row(i));
        cell_.backward(cell_rows(i, row), cell_rows(i, step > 0 ? row - 1 : row));
      }
      if (source_.deltas.data || step > 0) multiply_back(active, lookahead);
      if (source_.deltas.data) {
        for (Size i = 0; i < active; ++i) {
          T* const deltas = source_.deltas.row(members_[i].first_row + step);
          copy_columns(hx_.row(i) + units_, source_.width, deltas);
        }
      }
      if (interrupted(active)) return false;
    }
    return true;
  }

  // The gradient of [h, x] is that of z times W^T. That of x is left out if nothing learns from it.
  void multiply_back(Size rows, Lookahead* lookahead) const {
    Product<T> product{rows, weights_.outputs, 0, rows_of(z_), {}, hx_};
    product.lookahead = lookahead;
    multiply_panels<T>(product, weights_.transposed, nullptr);
  }

  const Layer<T>&layer_, &source_;
  const Weights<T>& weights_;
  const Recurrence<T>& recurrence_;
  const Share<T>& share_;
  const Cell cell_;
  const Range* const steps_of_;
  const Size units_;
  const Matrix<T> hx_, z_, c_;
  Member members_[largest_group];
  Size count_ = 0, work_since_poll_ = 0;
};

// Calls function(pass), with the pass for the layer's kind of cell.
template <class T, class Function>
void with_recurrent_pass(const Model<T>& model, const Layer<T>& layer, const Share<T>& share,
                         Function function) {
  if (layer.kind == LayerKind::lstm) {
    function(RecurrentPass(model, layer, share, LstmCell<T>{layer.width}));
  } else {
    const PlainCell<T> cell{layer.width, layer.recurrence->activation};
    function(RecurrentPass(model, layer, share, cell));
  }
}

}  // namespace pybp::PYBP_ISA
