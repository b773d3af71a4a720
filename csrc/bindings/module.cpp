// The extension pybp._native. Apart from its settings, it mirrors the package pybp._reference.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/gil.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/team.hpp"
#include "runtime/thread_pool.hpp"

namespace py = pybind11;

namespace pybp {

void bind_channels(py::module_& module);
void bind_codes(py::module_& module);
void bind_compiled_callers(py::module_& module);
void bind_network(py::module_& module);
void bind_decoder(py::module_& module);
void bind_decoder_training(py::module_& module);
void bind_ops(py::module_& module);
void bind_simulation(py::module_& module);

namespace {

void bind_settings(py::module_& module) {
  py::enum_<Isa>(module, "Isa", py::module_local())
#ifdef __aarch64__
      .value("neon", Isa::baseline)
#else
      .value("baseline", Isa::baseline)
#endif
      .value("avx2", Isa::avx2)
      .value("avx512", Isa::avx512);
  module.def("available_isas", available_isas);
  module.def("set_isa", set_active_isa);
  module.def("set_threads", set_thread_limit);
}

}  // namespace
}  // namespace pybp

PYBIND11_MODULE(_native, module) {
  using namespace pybp;
  if (available_isas().empty()) throw py::import_error("built for another processor");
  set_active_isa(available_isas().back());
  set_interrupt_check(WithoutGil::raise_pending_signal);
  bind_settings(module);

  bind_channels(module);
  bind_codes(module);
  bind_compiled_callers(module);
  bind_network(module);
  bind_decoder(module);
  bind_decoder_training(module);
  bind_ops(module);
  bind_simulation(module);
}
