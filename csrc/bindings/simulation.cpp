#include "runtime/simulation.hpp"

#include "bindings/channel_record.hpp"
#include "bindings/encoder_program.hpp"
#include "bindings/gil.hpp"

namespace pybp {
namespace {

Size simulate_batch(const Decoder& decoder, const py::tuple& program, py::handle positions,
                    const py::tuple& channel, bool random_messages, uint64_t first,
                    Size error_limit, double seconds, Size threads, py::handle outcome_array) {
  const EncoderProgram encoder = encoder_program(program);
  const View<int32_t> outcomes(outcome_array);
  const Size frames = outcomes.size / 3;
  const View<const int32_t> message(positions, encoder.k);
  if (encoder.k == 0 || encoder.n != decoder.bits_sent() ||
      message.data[encoder.k - 1] >= decoder.columns()) {
    throw py::value_error("expected the encoder and the decoder of one code, with k > 0");
  }
  const SimulationBatch batch{encoder,
                              message.data,
                              random_messages,
                              channel_record(channel),
                              first,
                              frames,
                              error_limit,
                              seconds,
                              outcomes.data,
                              outcomes.data + frames,
                              outcomes.data + 2 * frames};
  const WithoutGil released;
  return simulate(decoder, batch, threads);
}

}  // namespace

void bind_simulation(py::module_& module) { module.def("simulate", simulate_batch); }

}  // namespace pybp
