// Learning from one sample at a time.
//
// No weight is used twice in a pass, so tiles and a transposed copy would not pay. The gradient, an
// outer product, goes straight into the update. That waits for the next sample's forward pass, so
// that one sweep over the weights serves both.
#pragma once

#include "kernels/nn/batch.hpp"

namespace pybp::PYBP_ISA {

// Updates W by the gradient sources^T deltas + l2 W, and finds the outputs x W + b with the result.
// Returns the sum of the old W^2, if l2 is not zero. `shrinks` says that there is l2 or decay: the
// compiler does not take those tests out of the loop.
template <Method method, bool shrinks, class T>
PYBP_NOINLINE T update_and_multiply(const Model<T>& model, const Layer<T>& layer,
                                    const Update<T>& shared_update, T l2) {
  const Update<T> update = shrinks ? shared_update : shared_update.without_decay();
  const Weights<T>& weights = *layer.weights;
  const Learnt<T> learnt{model.values, model.moments[0], model.moments[1]};
  const T *const sources = weights.sources.data, *const x = layer.previous().outputs.data;
  const Size inputs = weights.inputs;
  Vec<T> squares(0);
  for (Size column = 0; column < weights.outputs; column += panel_width<T>) {
    with_vector_count<T>(weights.values.width(column), [&](auto count) PYBP_LAMBDA_INLINE {
      // Two partial sums shorten the chain of dependent additions.
      constexpr Size vectors = count.value, ways = vectors > 2 ? 1 : 2;
      Size index = weights.packed_offset + column * weights.values.rows;
      Vec<T> deltas[vectors], sums[ways][vectors] = {};
      for (Size j = 0; j < vectors; ++j) {
        deltas[j] = with_gain<method>(update, load(weights.deltas.data + column + j * lanes<T>));
        sums[0][j] = update_vector<method>(update.without_decay(), learnt,
                                           index + (inputs * vectors + j) * lanes<T>, deltas[j]);
      }
      const auto add_row = [&](Size row, Size way) PYBP_LAMBDA_INLINE {
        const Vec<T> source(sources[row]), input(x[row]);
        PYBP_UNROLL
        for (Size j = 0; j < vectors; ++j, index += lanes<T>) {
          Vec<T> gradient = source * deltas[j];
          if (shrinks) {
            const Vec<T> value = load(learnt.values + index);
            gradient = fma(with_gain<method>(update, Vec<T>(l2)), value, gradient);
            squares += value * value;
          }
          sums[way][j] =
              fma(input, update_vector<method>(update, learnt, index, gradient), sums[way][j]);
        }
      };
      Size row = 0;
      for (; row + ways <= inputs; row += ways) {
        for (Size way = 0; way < ways; ++way) add_row(row + way, way);
      }
      if (ways > 1 && row < inputs) add_row(row, 0);
      for (Size j = 0; j < vectors; ++j) {
        store(layer.outputs.data + column + j * lanes<T>,
              ways > 1 ? sums[0][j] + sums[ways - 1][j] : sums[0][j]);
      }
    });
  }
  return shrinks && l2 != 0 ? reduce_add(squares) : 0;
}

// The previous layer's deltas = f'(its z) * (W deltas): `lanes` dot products at a time.
template <class T>
PYBP_INLINE void backward_one(const Layer<T>& layer) {
  const Weights<T>& weights = *layer.weights;
  const Layer<T>& previous = layer.previous();
  const T* const deltas = layer.deltas.data;
  for (Size first = 0; first < weights.inputs; first += lanes<T>) {
    const Size rows = smaller(lanes<T>, weights.inputs - first);
    Vec<T> dots[lanes<T>] = {};
    for (Size column = 0; column < weights.outputs; column += panel_width<T>) {
      const Matrix<T> panel = weights.values.panel(column).from(first);
      for (Size j = 0; j < panel.stride; j += lanes<T>) {
        const Vec<T> delta = load(deltas + column + j);
        PYBP_UNROLL
        for (Size i = 0; i < lanes<T>; ++i) {
          if (i < rows) dots[i] = fma(load(panel.row(i) + j), delta, dots[i]);
        }
      }
    }
    const Vec<T> grad = reduce_each<T>([&](Size i) PYBP_LAMBDA_INLINE { return dots[i]; }, Add());
    with_derivative<T>(previous.activation, [&](auto back) PYBP_LAMBDA_INLINE {
      store(previous.deltas.data + first, back(load(previous.outputs.data + first), grad));
    });
  }
  if (previous.activation == Activation::softmax) {
    softmax_backward(previous.outputs, previous.deltas, 1, previous.width);
  }
}

// An epoch is start(), learn() for each sample, and finish().
template <class T>
class OnlineLearner {
 public:
  explicit OnlineLearner(const Model<T>& model) : model_(model) {}

  // The first sample finds an update waiting that changes nothing.
  void start() {
    method_ = Method::sgd;
    update_ = {UpdateRule{}, 0, 1};
    l2_ = 0;
    for_each_dense([](const Layer<T>& layer) {
      fill_row<T>(0, layer.weights->inputs, layer.weights->sources.data);
      fill_row<T>(0, layer.width, layer.deltas.data);
    });
  }

  // Returns the sample's loss, with the L2 penalty of the one before.
  PYBP_INLINE double learn(const Chunk& sample, const Update<T>& update) {
    const Model<T>& model = model_;
    const NetworkJob<T>& job = *model.job;
    const Layer<T>&input = model.layers[0], &output = model.output();
    const BatchScales scales = batch_scales(job, sample);
    const double* const sample_weights = job.samples.weights;
    const T scale =
        sample_weights ? sample_weights[sample.selection.row(0)] * scales.data : scales.data;
    gather<T>(job.samples.inputs, sample.selection, 1, input.width, job.architecture.input_scale,
              input.outputs);
    gather_targets(job.samples, sample.selection, 1, output.width, model.targets);

    double loss = 0;
    for (const Layer<T>* layer = &input + 1; layer <= &output; ++layer) {
      if (layer->kind == LayerKind::dropout) {
        dropout_forward(*layer, sample, {0, 1});
      } else {
        loss += sweep(*layer);
        activate(layer->activation, layer->outputs, 1, layer->width);
        copy_row(layer->previous().outputs.data, layer->weights->inputs,
                 layer->weights->sources.data);
      }
    }

    const Scoring<T> scoring{output.outputs, model.targets, output.deltas, &scale, 1, output.width};
    loss += score(job.architecture.loss, model.output_activation, scoring).first() * scale *
            job.objective.reported_share;

    for (const Layer<T>* layer = &output; layer->previous().deltas.data; --layer) {
      if (layer->kind == LayerKind::dropout) {
        dropout_backward(*layer, sample, {0, 1});
      } else {
        backward_one(*layer);
      }
    }
    method_ = job.training.rule.method;
    update_ = update;
    l2_ = scales.l2;
    return loss;
  }

  // Makes the last update, and returns its penalty.
  double finish() const {
    double penalty = 0;
    for_each_dense([&](const Layer<T>& layer) { penalty += sweep(layer); });
    return penalty;
  }

 private:
  template <class Visit>
  void for_each_dense(Visit visit) const {
    for (const Layer<T>* layer = model_.layers + 1; layer <= &model_.output(); ++layer) {
      if (layer->weights) visit(*layer);
    }
  }

  PYBP_INLINE double sweep(const Layer<T>& layer) const {
    const bool shrinks = l2_ != 0 || update_.kept != 1;
    T squares = 0;
    with_method(method_, [&](auto method) PYBP_LAMBDA_INLINE {
      squares = shrinks ? update_and_multiply<method.value, true, T>(model_, layer, update_, l2_)
                        : update_and_multiply<method.value, false, T>(model_, layer, update_, l2_);
    });
    return l2_ / 2 * squares;
  }

  const Model<T>& model_;
  // The update that is waiting.
  Method method_ = Method::sgd;
  Update<T> update_{UpdateRule{}, 0, 1};
  double l2_ = 0;
};

}  // namespace pybp::PYBP_ISA
