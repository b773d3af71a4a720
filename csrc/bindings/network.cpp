#include "runtime/network.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "bindings/gil.hpp"
#include "bindings/network_records.hpp"

namespace pybp {
namespace {

// An architecture with its parameters. See pybp/_reference/nn/network.py for the methods.
class Network {
 public:
  Network(const py::sequence& layers, py::handle loss, double input_scale, py::array buffer)
      : buffer_(std::move(buffer)), is_double_(is_array_of<double>(buffer_)) {
    Size parameters = 0, state_size = 0;
    for (const py::handle record : layers) {
      const LayerSpec layer = read_layer(record);
      require(layer.width > 0 && (layer.kind == LayerKind::input) == layers_.empty(),
              "expected an input, then layers");
      if (!layers_.empty()) parameters += WeightShape(layers_.back(), layer).size();
      state_size += layer.state_size();
      layers_.push_back(layer);
    }
    require(!layers_.empty() && layers_.back().kind == LayerKind::dense, "expected a dense output");
    architecture_ = {layers_.data(), static_cast<Size>(layers_.size()),
                     parameters,     read_loss(loss),
                     input_scale,    state_size};
    const Size size = parameters + parameter_slack;
    parameters_ = is_double_ ? static_cast<void*>(View<double>(buffer_, size).data)
                             : static_cast<void*>(View<float>(buffer_, size).data);
  }

  py::object predict_array(py::handle inputs) const {
    return is_double_ ? predict_array_as<double>(inputs) : predict_array_as<float>(inputs);
  }

  py::object step_array(py::handle inputs, py::handle state) const {
    return is_double_ ? step_array_as<double>(inputs, state) : step_array_as<float>(inputs, state);
  }

  bool predict(py::handle samples, py::handle outputs, py::handle state) const {
    return run(Task::predict, samples,
               [&](auto& job) {
                 const Size count = job.samples.count;
                 const Size rows = count * output_rows(architecture_, job.samples);
                 job.outputs = writable(job, outputs, rows * architecture_.outputs());
                 if (state.is_none()) return;
                 job.state = writable(job, state, count * architecture_.state_size);
               })
        .finite;
  }

  double evaluate(py::handle samples, py::handle objective, py::handle gradient) const {
    return run(Task::evaluate, samples,
               [&](auto& job) {
                 job.objective = read_objective(objective);
                 if (gradient.is_none()) return;
                 job.gradient = writable(job, gradient, architecture_.parameter_count);
               })
        .loss;
  }

  py::object train(py::handle samples, py::handle objective, py::handle training) const {
    const Outcome outcome = run(Task::train, samples, [&](auto& job) {
      using T = std::remove_pointer_t<decltype(job.parameters)>;
      job.objective = read_objective(objective);
      job.training = read_training<T>(training, architecture_, job.samples.count);
    });
    if (outcome.finite) return py::none();
    return py::make_tuple(outcome.epoch, outcome.batch);
  }

 private:
  template <class T>
  static T* writable(const NetworkJob<T>& /*job*/, py::handle array, Size size) {
    return View<T>(array, size).data;
  }

  template <class T>
  NetworkJob<T> new_job(Task task) const {
    NetworkJob<T> job;
    job.task = task;
    job.architecture = architecture_;
    job.parameters = static_cast<T*>(parameters_);
    return job;
  }

  template <class T>
  Outcome run(NetworkJob<T>& job) const {
    if (job.samples.count == 0) return {};
    // Giving up the GIL would cost more than a small prediction does.
    constexpr Size small = Size{1} << 17;
    if (job.task == Task::predict && job.samples.count <= small / job.work_per_sample()) {
      return run_network_job(job);
    }
    const WithoutGil released;
    return run_network_job(job);
  }

  // complete(job) fills in what is particular to the task.
  template <class Complete>
  Outcome run(Task task, py::handle samples, Complete complete) const {
    const auto run_as = [&](auto zero) {
      using T = decltype(zero);
      NetworkJob<T> job = new_job<T>(task);
      job.samples = read_samples<T>(samples, architecture_, task != Task::predict);
      complete(job);
      return run(job);
    };
    return is_double_ ? run_as(0.0) : run_as(0.0F);
  }

  // Makes the rows of a plain array the job's samples. Returns the array's dimensions, or zero if
  // it has to take the checked route, as subclasses such as masked arrays do.
  template <class T>
  int read_plain_rows(py::handle inputs, NetworkJob<T>& job) const {
    if (Py_TYPE(inputs.ptr()) != py::detail::npy_api::get().PyArray_Type_) return 0;
    const auto array = py::reinterpret_borrow<py::array>(inputs);
    const std::optional<Table> table = as_table(array, architecture_.inputs());
    if (!table) return 0;
    job.samples.inputs = *table;
    job.samples.count = array.ndim() == 1 ? 1 : array.shape(0);
    return static_cast<int>(array.ndim());
  }

  // A matrix, or one row. pybind11's constructor would allocate vectors for the shape and strides.
  template <class T>
  py::object new_array(int dimensions, Size rows, Size columns, T*& data) const {
    const auto& numpy = py::detail::npy_api::get();
    Py_intptr_t shape[] = {rows, columns};
    auto array = py::reinterpret_steal<py::object>(numpy.PyArray_NewFromDescr_(
        numpy.PyArray_Type_, buffer_.dtype().release().ptr(), dimensions, shape + 2 - dimensions,
        nullptr, nullptr, 0, nullptr));
    if (!array) throw py::error_already_set();
    data = reinterpret_cast<T*>(py::detail::array_proxy(array.ptr())->data);
    return array;
  }

  template <class T>
  py::object predict_array_as(py::handle inputs) const {
    NetworkJob<T> job = new_job<T>(Task::predict);
    const int dimensions = architecture_.depth() == 0 ? read_plain_rows(inputs, job) : 0;
    if (dimensions == 0) return py::none();
    const py::object outputs =
        new_array(dimensions, job.samples.count, architecture_.outputs(), job.outputs);
    return run(job).finite ? outputs : py::none();
  }

  template <class T>
  py::object step_array_as(py::handle inputs, py::handle state) const {
    NetworkJob<T> job = new_job<T>(Task::predict);
    const int dimensions = architecture_.depth() == 1 ? read_plain_rows(inputs, job) : 0;
    if (dimensions == 0) return py::none();
    const Size rows = job.samples.count, size = rows * architecture_.state_size;
    const py::object next = new_array(dimensions, rows, architecture_.state_size, job.state);
    if (state.is_none()) {
      std::fill_n(job.state, size, T(0));
    } else {
      if (!py::type::of(state).is(py::type::of(next)) || !is_array_of<T>(state)) return py::none();
      const auto given = py::reinterpret_borrow<py::array>(state);
      if (given.ndim() != dimensions || given.size() != size ||
          given.shape(dimensions - 1) != architecture_.state_size)
        return py::none();
      std::copy_n(static_cast<const T*>(given.data()), size, job.state);
      if (!std::all_of(job.state, job.state + size, [](T x) { return std::isfinite(x); }))
        return py::none();
    }
    const py::object outputs = new_array(dimensions, rows, architecture_.outputs(), job.outputs);
    if (!run(job).finite) return py::none();
    return py::make_tuple(outputs, next);
  }

  py::array buffer_;
  bool is_double_;
  void* parameters_;
  std::vector<LayerSpec> layers_;
  Architecture architecture_{};
};

}  // namespace

void bind_network(py::module_& module) {
  module.def("bfloat16_available", bfloat16_available);
  py::class_<Network>(module, "Network", py::module_local())
      .def(py::init<const py::sequence&, py::handle, double, py::array>())
      .def("predict_array", &Network::predict_array)
      .def("step_array", &Network::step_array)
      .def("predict", &Network::predict)
      .def("evaluate", &Network::evaluate)
      .def("train", &Network::train);
}

}  // namespace pybp
