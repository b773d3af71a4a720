// Reads the records of pybp/_network_records.py into those of core/network.hpp.
// The results borrow the arrays, which the records keep alive.
#pragma once

#include <optional>

#include "bindings/arrays.hpp"
#include "bindings/fields.hpp"
#include "core/network.hpp"

namespace pybp {

inline void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

inline LayerSpec read_layer(py::handle layer) {
  return {named<LayerKind>(layer.attr("kind"), {"input", "dense", "dropout", "embedding", "rnn",
                                                "lstm", "last", "segments"}),
          field<Size>(layer, "width"),
          named<Activation>(layer.attr("activation"),
                            {"identity", "sigmoid", "tanh", "relu", "softmax", "exp", "step"}),
          field<double>(layer, "dropout_rate"),
          field<Size>(layer, "level"),
          field<Size>(layer, "segment")};
}

inline Loss read_loss(py::handle name) {
  return named<Loss>(name, {"squared_error", "cross_entropy", "poisson", "perceptron"});
}

inline std::optional<Element> element_of(const py::dtype& dtype) {
  if (dtype.byteorder() == '>') return {};
  const char kind = dtype.kind();
  const Size size = dtype.itemsize();
  if (kind == 'f' && size == 4) return Element::float32;
  if (kind == 'f' && size == 8) return Element::float64;
  if ((kind == 'u' || kind == 'b') && size == 1) return Element::uint8;
  if (kind == 'u' && size == 2) return Element::uint16;
  if (kind == 'i' && size == 1) return Element::int8;
  if (kind == 'i' && size == 2) return Element::int16;
  if (kind == 'i' && size == 4) return Element::int32;
  if (kind == 'i' && size == 8) return Element::int64;
  return {};
}

// A matrix with these columns, or one such row, if the kernels can read it as it is.
inline std::optional<Table> as_table(const py::array& array, Size columns) {
  const auto* raw = py::detail::array_proxy(array.ptr());
  const int last = raw->nd - 1;
  if (last < 0 || last > 1 || raw->dimensions[last] != columns) return {};
  const std::optional<Element> element = element_of(array.dtype());
  if (!element) return {};
  return Table{raw->data, *element, raw->strides[0], raw->strides[last]};
}

inline Table read_table(py::handle object, Size rows, Size columns) {
  require(py::isinstance<py::array>(object), "expected an array");
  const auto array = py::reinterpret_borrow<py::array>(object);
  const std::optional<Table> table = as_table(array, columns);
  if (!table || array.ndim() != 2 || array.shape(0) != rows) {
    throw py::value_error("expected a matrix of another shape or type");
  }
  return *table;
}

// Reads an array of (rows, time axes..., columns) into `samples`, if the kernels can use it as it
// is.
template <class T>
bool read_sequences(const py::array& array, const Architecture& net, Samples<T>& samples) {
  const Size segment = net.layers[0].segment, last = segment > 0 ? 2 : net.depth() + 1;
  const std::optional<Element> element = element_of(array.dtype());
  if (!element || array.ndim() != last + 1 || array.shape(last) != net.inputs()) return false;
  samples.inputs = {static_cast<const char*>(array.data()), *element, array.strides(0),
                    array.strides(last)};
  const Size time = array.shape(1), stride = array.strides(1);
  if (segment > 0) {
    samples.sequences = {(time + segment - 1) / segment, std::min(segment, time), segment * stride,
                         stride};
  } else {
    samples.sequences = {time, last == 3 ? array.shape(2) : 1, stride, array.strides(2)};
  }
  return samples.sequences.steps > 0 && samples.sequences.words > 0;
}

// The rows of targets or outputs for each sample.
template <class T>
Size output_rows(const Architecture& net, const Samples<T>& samples) {
  return net.layers[net.layer_count - 1].level > 0 ? samples.sequences.steps : 1;
}

template <class T>
Samples<T> read_samples(py::handle record, const Architecture& net, bool with_targets) {
  Samples<T> samples;
  const py::object inputs = record.attr("inputs");
  Size stored = 0;
  if (net.depth() > 0) {
    require(py::isinstance<py::array>(inputs) && read_sequences(inputs, net, samples),
            "expected sequences of another shape or type");
    stored = static_cast<Size>(py::len(inputs));
    Sequences& sequences = samples.sequences;
    sequences.lengths = View<const int64_t>::optional(record.attr("lengths"), stored).data;
    sequences.word_counts =
        View<const int64_t>::optional(record.attr("word_counts"), stored * sequences.steps).data;
    require(net.layers[0].segment == 0 || sequences.word_counts, "expected the segments' lengths");
  } else if (py::isinstance<py::array>(inputs)) {
    stored = static_cast<Size>(py::len(inputs));
    samples.inputs = read_table(inputs, stored, net.inputs());
  } else {
    require(net.layers[1].kind == LayerKind::dense, "sparse rows need a dense first layer");
    const View<const int64_t> starts(inputs.attr("starts"));
    const View<const T> values(inputs.attr("values"));
    stored = starts.size - 1;
    require(stored >= 0 && starts.data[stored] <= values.size, "too few sparse values");
    samples.sparse = {values.data, View<const int32_t>(inputs.attr("columns"), values.size).data,
                      starts.data};
  }
  const auto rows = View<const int64_t>::optional(record.attr("rows"));
  samples.rows = rows.data;
  samples.count = rows.data ? rows.size : stored;
  if (!with_targets) return samples;

  require(samples.count > 0, "expected at least one sample");
  stored *= output_rows(net, samples);
  const py::object targets = record.attr("targets");
  if (field<int>(targets, "ndim") == 1)
    samples.labels = View<const int64_t>(targets, stored).data;
  else
    samples.targets = read_table(targets, stored, net.outputs());
  samples.weights = View<const double>::optional(record.attr("weights"), stored).data;
  samples.mean_weight = field<double>(record, "mean_weight");
  return samples;
}

inline Objective read_objective(py::handle record) {
  return {field<double>(record, "l2"),     field<bool>(record, "per_batch"),
          field<bool>(record, "dropout"),  field<uint64_t>(record, "seed"),
          field<int64_t>(record, "epoch"), field<double>(record, "reported_share"),
          field<Size>(record, "truncate")};
}

inline UpdateRule read_rule(py::handle record) {
  return {named<Method>(record.attr("method"), {"sgd", "momentum", "nesterov", "adam"}),
          field<double>(record, "beta1"),
          field<double>(record, "beta2"),
          field<double>(record, "epsilon"),
          field<double>(record, "weight_decay"),
          field<double>(record, "clip_norm"),
          field<double>(record, "clip_value")};
}

template <class T>
Training<T> read_training(py::handle record, const Architecture& net, Size sample_count) {
  Training<T> training;
  training.rule = read_rule(record.attr("rule"));
  const View<double> losses(record.attr("losses"));
  const View<const double> rates(record.attr("rates"));
  training.epochs = losses.size;
  training.batch_size = std::min(field<Size>(record, "batch_size"), sample_count);
  require(training.epochs > 0 && training.batch_size > 0 && rates.size >= training.epochs,
          "expected epochs, batches and a rate for each");
  training.shuffle = field<bool>(record, "shuffle");
  training.bfloat16 = field<bool>(record, "bfloat16");
  training.seconds = field<double>(record, "seconds");
  training.rates = rates.data;
  training.rates_per_epoch = rates.size / training.epochs;
  training.moments =
      View<T>(record.attr("moments"), training.rule.moment_count() * net.parameter_count).data;
  training.counters = reinterpret_cast<Counters*>(View<int64_t>(record.attr("counters"), 2).data);
  training.losses = losses.data;
  training.gradient_norms =
      View<double>::optional(record.attr("gradient_norms"), training.epochs * net.layer_count).data;
  return training;
}

}  // namespace pybp
