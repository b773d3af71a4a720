#include "runtime/decoder_training.hpp"

#include "bindings/channel_record.hpp"
#include "bindings/fields.hpp"
#include "bindings/gil.hpp"
#include "bindings/network_records.hpp"
#include "runtime/rounding.hpp"

namespace pybp {
namespace {

void train(const Decoder& decoder, py::handle steps) {
  const DecoderWeights& weights = decoder.weights();
  DecoderTraining training;
  training.count = round_up(weights.count, weight_padding);
  training.rule = read_rule(steps.attr("rule"));
  training.key = random_key(steps.attr("key"));
  training.lowest_db = field<double>(steps, "lowest_db");
  training.highest_db = field<double>(steps, "highest_db");
  training.batch_size = field<Size>(steps, "batch_size");
  training.first_step = field<Size>(steps, "first_step");
  if (weights.iterations == 0 || decoder.settings().precision != LlrType::float32 ||
      training.batch_size < 1) {
    throw py::value_error("expected a float32 decoder with weights, and a batch");
  }

  const View<const double> rates(steps.attr("rates"));
  training.rates = rates.data;
  training.steps = rates.size;
  training.losses = View<double>(steps.attr("losses"), rates.size).data;
  const Size size = weights.iterations * 2 * training.count;
  training.values = View<float>(steps.attr("values"), size).data;
  training.gradient = View<float>(steps.attr("gradient"), size).data;
  training.first_moment = View<float>(steps.attr("moments"), 2 * size).data;
  training.second_moment = training.first_moment + size;
  for (const int kind : {0, 1}) {
    training.learns[kind] = field<py::tuple>(steps, "learns")[kind].cast<bool>();
    training.limits[kind] = field<py::tuple>(steps, "limits")[kind].cast<float>();
  }
  const WithoutGil released;
  train_decoder(decoder, training);
}

}  // namespace

void bind_decoder_training(py::module_& module) { module.def("train_decoder", train); }

}  // namespace pybp
