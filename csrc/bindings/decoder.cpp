#include "runtime/decoder.hpp"

#include <algorithm>
#include <memory>

#include "bindings/arrays.hpp"
#include "bindings/fields.hpp"
#include "bindings/gil.hpp"
#include "runtime/batch_decoding.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/team.hpp"
#include "runtime/workspace.hpp"

namespace pybp {
namespace {

RuleSettings read_rule(py::handle record) {
  const py::object name = record.attr("name");
  const auto text = name.cast<std::string>();
  // The corrected forms of min-sum differ in their settings alone.
  const Rule rule =
      text == "normalized-min-sum" || text == "offset-min-sum"
          ? Rule::min_sum
          : named<Rule>(name, {"sum-product", "tanh", "gallager-phi", "min-sum", "bit-flipping",
                               "weighted-bit-flipping", "gallager-a", "gallager-b"});
  return {rule, field<double>(record, "scale"), field<double>(record, "offset")};
}

DecoderSettings read_settings(py::handle record) {
  return {read_rule(record.attr("rule")),
          named<LlrType>(record.attr("precision"), {"int8", "float32", "float64"}),
          field<bool>(record, "flooding"),
          field<bool>(record, "early_stop"),
          field<int>(record, "max_iter"),
          field<float>(record, "typical_magnitude")};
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
  graph.lifting = field<Size>(record, "lifting");
  graph.columns = static_cast<Size>(py::len(record.attr("places")));
  graph.blocks = read_indices(record, "blocks", graph.columns / graph.lifting);
  const auto circulants = static_cast<Size>(graph.blocks.size());
  graph.shifts = read_indices(record, "shifts", graph.lifting, circulants);
  graph.layer_starts = read_indices(record, "layer_starts", circulants + 1);
  graph.gaps = read_indices(record, "gaps", graph.edges());
  const auto columns = [&, count = graph.columns](const char* name) {
    return read_indices(record, name, count);
  };
  std::optional<Layout> layout;
  if (field<std::string>(settings, "layout") != "best")
    layout = named<Layout>(settings.attr("layout"), {"frames", "circulants"});
  DecoderWeights trained = read_weights(weights, graph);
  return std::make_unique<Decoder>(read_settings(settings), std::move(graph), columns("sent"),
                                   columns("shortened"), columns("places"), layout,
                                   std::move(trained));
}

MessageOutput read_message_output(py::handle record, Size frames, Size columns) {
  if (record.is_none()) return {};
  const View<const int32_t> pairs(record.attr("runs"));
  const List<ColumnRun> runs{reinterpret_cast<const ColumnRun*>(pairs.data), pairs.size / 2};
  Size length = 0;
  for (const auto [first, count] : runs) {
    if (first < 0 || count < 0 || count > columns - first)
      throw py::value_error("runs is out of range");
    length += count;
  }
  return {runs, length, View<uint8_t>(record.attr("bits"), frames * length).data};
}

bool decode(const Decoder& decoder, py::handle llr, py::handle codewords, py::handle soft,
            py::handle iterations, py::handle converged, py::handle messages) {
  FrameBatch batch{};
  const View<int32_t> counts(iterations);
  batch.frames = counts.size;
  batch.iterations = counts.data;
  batch.converged = View<bool>(converged, batch.frames).data;
  const Size received = batch.frames * decoder.bits_sent(),
             decided = batch.frames * decoder.columns();
  batch.codewords = View<uint8_t>(codewords, decided).data;
  batch.messages = read_message_output(messages, batch.frames, decoder.columns());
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
