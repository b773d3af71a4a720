#include "runtime/decoder.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "bindings/arrays.hpp"
#include "bindings/gil.hpp"
#include "runtime/batch_decoding.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/team.hpp"
#include "runtime/workspace.hpp"

namespace pybp {
namespace {

template <class Value>
Value named(py::handle name, const std::map<std::string, Value>& values) {
  return values.at(name.cast<std::string>());
}

RuleSettings read_rule(py::handle record) {
  static const std::map<std::string, Rule> rules{
      {"sum-product", Rule::sum_product},    {"tanh", Rule::tanh},
      {"gallager-phi", Rule::gallager_phi},  {"min-sum", Rule::min_sum},
      {"normalized-min-sum", Rule::min_sum}, {"offset-min-sum", Rule::min_sum},
      {"bit-flipping", Rule::bit_flipping},  {"weighted-bit-flipping", Rule::weighted_bit_flipping},
      {"gallager-a", Rule::gallager_a},      {"gallager-b", Rule::gallager_b}};
  return {named(record.attr("name"), rules), record.attr("scale").cast<double>(),
          record.attr("offset").cast<double>()};
}

DecoderSettings read_settings(py::handle record) {
  return {read_rule(record.attr("rule")),
          named<LlrType>(record.attr("precision"), {{"int8", LlrType::int8},
                                                    {"float32", LlrType::float32},
                                                    {"float64", LlrType::float64}}),
          record.attr("flooding").cast<bool>(),
          record.attr("early_stop").cast<bool>(),
          record.attr("max_iter").cast<int>(),
          record.attr("typical_magnitude").cast<float>()};
}

std::vector<int32_t> read_indices(py::handle record, const char* name, Size end, Size count = -1) {
  const py::object array = record.attr(name);
  const View<const int32_t> view(array, count);
  if (!std::all_of(view.data, view.data + view.size,
                   [&](int32_t i) { return 0 <= i && i < end; })) {
    throw py::value_error(std::string(name) + " is out of range");
  }
  return {view.data, view.data + view.size};
}

DecoderWeights read_weights(py::handle record, const TannerGraph& graph) {
  if (record.is_none()) return {};
  const py::array array = record.attr("values");
  const Size iterations = array.shape(0), count = array.shape(2);
  const View<const float> values(array, iterations * 2 * count);
  const bool shared = py::len(record.attr("choices")) == graph.blocks.size();
  return {iterations,
          count,
          {values.data, values.data + values.size},
          read_indices(record, "choices", count, shared ? -1 : graph.edges())};
}

std::unique_ptr<Decoder> make_decoder(py::handle settings, py::handle record, py::handle weights) {
  TannerGraph graph;
  graph.lifting = record.attr("lifting").cast<Size>();
  graph.columns = static_cast<Size>(py::len(record.attr("places")));
  graph.blocks = read_indices(record, "blocks", graph.columns / graph.lifting);
  const auto circulants = static_cast<Size>(graph.blocks.size());
  graph.shifts = read_indices(record, "shifts", graph.lifting, circulants);
  graph.layer_starts = read_indices(record, "layer_starts", circulants + 1);
  graph.gaps = read_indices(record, "gaps", graph.edges());
  const auto columns = [&, count = graph.columns](const char* name) {
    return read_indices(record, name, count);
  };
  const auto layout = named<std::optional<Layout>>(
      settings.attr("layout"),
      {{"best", std::nullopt}, {"frames", Layout::frames}, {"circulants", Layout::circulants}});
  DecoderWeights trained = read_weights(weights, graph);
  return std::make_unique<Decoder>(read_settings(settings), std::move(graph), columns("sent"),
                                   columns("shortened"), columns("places"), layout,
                                   std::move(trained));
}

bool decode(const Decoder& decoder, py::handle llr, py::handle codewords, py::handle soft,
            py::handle iterations, py::handle converged) {
  FrameBatch batch{};
  const View<int32_t> counts(iterations);
  batch.frames = counts.size;
  batch.iterations = counts.data;
  batch.converged = View<bool>(converged, batch.frames).data;
  const Size received = batch.frames * decoder.bits_sent(),
             decided = batch.frames * decoder.columns();
  batch.codewords = View<uint8_t>(codewords, decided).data;
  if (decoder.settings().precision == LlrType::float64)
    batch.soft = View<double>::optional(soft, decided).data;
  else
    batch.soft = View<float>::optional(soft, decided).data;
  if (is_array_of<int8_t>(llr)) {
    batch.type = LlrType::int8;
    batch.llr = View<const int8_t>(llr, received).data;
  } else if (is_array_of<float>(llr)) {
    batch.type = LlrType::float32;
    batch.llr = View<const float>(llr, received).data;
  } else {
    batch.type = LlrType::float64;
    batch.llr = View<const double>(llr, received).data;
  }
  const WithoutGil released;
  return decode_batch(decoder, batch);
}

template <class T>
bool check_node(const RuleSettings& rule, const py::array& messages, py::handle output) {
  const View<const T> in(messages);
  const View<T> out(output, in.size);
  if (in.size == 0) return true;
  const Size degree = messages.shape(messages.ndim() - 1);
  const auto update = kernels<CheckNodeKernels<T>>().update;
  std::atomic<bool> sound{true};
  const WithoutGil released;
  parallel_for(in.size / degree, 16 * (1 + 8192 / degree), [&](Size begin, Size end) {
    const Workspace workspace(check_node_workspace_bytes(degree));
    if (!update(rule, in.data + begin * degree, out.data + begin * degree, end - begin, degree,
                workspace.data()))
      sound = false;
  });
  return sound;
}

}  // namespace

void bind_decoder(py::module_& module) {
  py::class_<Decoder>(module, "Decoder", py::module_local())
      .def(py::init(&make_decoder))
      .def("decode", decode);
  module.def("check_node", [](py::handle rule, const py::array& messages, py::handle out) {
    return (is_array_of<float>(messages) ? check_node<float> : check_node<double>)(read_rule(rule),
                                                                                   messages, out);
  });
}

}  // namespace pybp
