// Learning from one sample at a time.
//
// No weight is used twice in a pass, so tiles and a transposed copy would not pay. The gradient, an
// outer product, goes straight into the update. Small networks wait on latency, not on arithmetic.
#pragma once

#include "kernels/nn/batch.hpp"

namespace pybp::PYBP_ISA {

// y = f(x W + b). Several partial sums shorten the chain of dependent additions.
template <class T>
PYBP_INLINE void forward_one(const Layer<T>& layer) {
  const Weights<T>& weights = *layer.weights;
  const T* const x = layer.previous().outputs.data;
  T* const y = layer.outputs.data;
  const Size inputs = weights.inputs;
  for (Size column = 0; column < weights.outputs; column += panel_width<T>) {
    with_vector_count<T>(weights.values.width(column), [&](auto count) PYBP_LAMBDA_INLINE {
      constexpr Size vectors = count.value, width = vectors * lanes<T>, ways = vectors > 2 ? 2 : 4;
      const T* const panel = weights.values.data + column * weights.values.rows;
      Vec<T> sums[ways][vectors] = {};
      const auto add_row = [&](Size row, Size way) PYBP_LAMBDA_INLINE {
        for (Size j = 0; j < vectors; ++j) {
          sums[way][j] =
              fma(Vec<T>(x[row]), load(panel + row * width + j * lanes<T>), sums[way][j]);
        }
      };
      for (Size j = 0; j < vectors; ++j) sums[0][j] = load(panel + inputs * width + j * lanes<T>);
      Size row = 0;
      for (; row + ways <= inputs; row += ways) {
        for (Size way = 0; way < ways; ++way) add_row(row + way, way);
      }
      for (Size way = 0; way < ways - 1; ++way) {
        if (row + way < inputs) add_row(row + way, way);
      }
      Vec<T> z[vectors];
      for (Size j = 0; j < vectors; ++j) {
        z[j] = sums[0][j] + sums[1][j];
        if constexpr (ways == 4) z[j] += sums[2][j] + sums[3][j];
      }
      with_function<T>(layer.activation, [&](auto function) PYBP_LAMBDA_INLINE {
        PYBP_UNROLL
        for (Size j = 0; j < vectors; ++j) store(y + column + j * lanes<T>, function(z[j]));
      });
    });
  }
  if (layer.activation == Activation::softmax) softmax_in_place(layer.outputs, 1, layer.width);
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

// Updates the weights by the gradient x^T deltas + l2 W. Returns sum(W^2), if l2 is not zero.
template <Method method, class T>
PYBP_NOINLINE T update_by_outer_product(const Model<T>& model, const Weights<T>& weights,
                                        Update<T> update, T l2) {
  const Learnt<T> learnt{model.values, model.moments[0], model.moments[1]};
  const T* const x = weights.sources.data;
  const Size inputs = weights.inputs;
  Size index = weights.packed_offset;
  Vec<T> squares(0);
  for (Size column = 0; column < weights.outputs; column += panel_width<T>) {
    with_vector_count<T>(weights.values.width(column), [&](auto count) PYBP_LAMBDA_INLINE {
      Vec<T> deltas[count.value];
      for (Size j = 0; j < count.value; ++j) {
        deltas[j] = with_gain<method>(update, load(weights.deltas.data + column + j * lanes<T>));
      }
      for (Size row = 0; row < inputs; ++row) {
        const Vec<T> input(x[row]);
        PYBP_UNROLL
        for (Size j = 0; j < count.value; ++j, index += lanes<T>) {
          Vec<T> gradient = input * deltas[j];
          if (l2 != 0) {
            const Vec<T> value = load(learnt.values + index);
            gradient = fma(with_gain<method>(update, Vec<T>(l2)), value, gradient);
            squares += value * value;
          }
          update_vector<method>(update, learnt, index, gradient);
        }
      }
      PYBP_UNROLL
      for (Size j = 0; j < count.value; ++j, index += lanes<T>) {
        update_vector<method>(update.for_bias(), learnt, index, deltas[j]);
      }
    });
  }
  return l2 != 0 ? reduce_add(squares) : 0;
}

// Returns the sample's loss.
template <class T>
PYBP_INLINE double learn_online(const Model<T>& model, const Chunk& sample,
                                const Update<T>& update) {
  const NetworkJob<T>& job = *model.job;
  const Layer<T>&input = model.layers[0], &output = model.output();
  const BatchScales scales = batch_scales(job, sample);
  const double* const sample_weights = job.samples.weights;
  const T scale =
      sample_weights ? sample_weights[sample.selection.row(0)] * scales.data : scales.data;
  gather<T>(job.samples.inputs, sample.selection, 1, input.width, job.architecture.input_scale,
            input.outputs);
  gather_targets(job.samples, sample.selection, 1, output.width, model.targets);

  for (const Layer<T>* layer = &input + 1; layer <= &output; ++layer) {
    if (layer->kind == LayerKind::dropout) {
      dropout_forward(*layer, sample, {0, 1});
    } else {
      forward_one(*layer);
    }
  }

  const Scoring<T> scoring{output.outputs, model.targets, output.deltas, &scale, 1, output.width};
  double loss = score(job.architecture.loss, model.output_activation, scoring).first() * scale *
                job.objective.reported_share;

  for (const Layer<T>* layer = &output; layer->previous().deltas.data; --layer) {
    if (layer->kind == LayerKind::dropout) {
      dropout_backward(*layer, sample, {0, 1});
    } else {
      backward_one(*layer);
    }
  }

  with_method(job.training.rule.method, [&](auto method) PYBP_LAMBDA_INLINE {
    for (const Layer<T>* layer = &input + 1; layer <= &output; ++layer) {
      if (!layer->weights) continue;
      const T squares =
          update_by_outer_product<method.value, T>(model, *layer->weights, update, scales.l2);
      loss += scales.l2 / 2 * squares;
    }
  });
  return loss;
}

}  // namespace pybp::PYBP_ISA
