#include <algorithm>
#include <atomic>

#include "bindings/encoder_program.hpp"
#include "bindings/gil.hpp"
#include "core/construction.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/number_scanner.hpp"
#include "runtime/team.hpp"
#include "runtime/workspace.hpp"

namespace pybp {
namespace {

// Fewer bits than this are not worth waking a thread for.
constexpr Size piece_bits = Size{1} << 21;

bool encode(const py::tuple& fields, py::handle message_array, py::handle word_array) {
  const EncoderProgram program = encoder_program(fields);
  const View<uint8_t> words(word_array);
  const Size frames = words.size / program.n;
  const View<const uint8_t> messages(message_array, frames * program.k);
  const auto kernel = kernels<EncoderKernels>().encode_rows;
  std::atomic<bool> binary = true;
  const auto piece = [&](Size begin, Size end) {
    const Workspace scratch(program.slots * Size{sizeof(uint64_t)});
    if (!kernel(program, messages.data + begin * program.k, words.data + begin * program.n,
                end - begin, scratch.data<uint64_t>())) {
      binary = false;
    }
  };
  const Size step = 64 * (piece_bits / (64 * program.slots) + 1);
  const WithoutGil released;
  if (frames <= step)
    piece(0, frames);
  else
    parallel_for(frames, step, piece);
  return binary;
}

py::array_t<bool> extend_basis(const py::array& basis_array, const py::array& vector_array) {
  const Size bits = basis_array.shape(0), words = basis_array.shape(1);
  const Size count = vector_array.shape(0);
  if (bits > 64 * words) throw py::value_error("the basis has more rows than a vector has bits");
  const View<uint64_t> basis(basis_array, bits * words), vectors(vector_array, count * words);
  py::array_t<bool> result(count);
  bool* const independent = result.mutable_data();
  const auto kernel = kernels<ConstructionKernels>().extend_basis;
  {
    const WithoutGil released;
    run_team(1, [&](Worker& worker) {
      for (Size i = 0; i < count && !worker.interrupted(); ++i) {
        independent[i] = kernel(basis.data, bits, words, vectors.data + i * words);
      }
    });
  }
  return result;
}

// Makes every neighbour list at least `capacity` long.
void widen(GrowingGraph& graph, std::vector<int32_t>& lists, Size capacity) {
  std::vector<int32_t> wider(graph.rows * capacity);
  for (Size row = 0; row < graph.rows; ++row) {
    std::copy_n(lists.data() + row * graph.capacity, graph.capacity, &wider[row * capacity]);
  }
  lists.swap(wider);
  graph.neighbours = lists.data();
  graph.capacity = capacity;
}

py::array_t<int32_t> grow_edges(py::handle start_array, Size rows, py::handle draw_array) {
  const View<const int32_t> start(start_array);
  const View<const int32_t> draws(draw_array, start.data[start.size - 1]);
  py::array_t<int32_t> result(draws.size);
  std::vector<int32_t> degrees(rows), counts(rows), lists, scratch(2 * (rows + 1));
  GrowingGraph graph{
      rows,          0,      start.data, result.mutable_data(), draws.data, degrees.data(),
      counts.data(), nullptr};
  const auto kernel = kernels<ConstructionKernels>().grow_column;
  {
    const WithoutGil released;
    run_team(1, [&](Worker& worker) {
      Size longest = 0;
      for (Size column = 0; column + 1 < start.size && !worker.interrupted(); ++column) {
        const Size begin = start.data[column], end = start.data[column + 1];
        const Size needed = longest + end - begin;
        if (needed > graph.capacity) widen(graph, lists, needed + needed / 4);
        kernel(graph, column, scratch.data());
        for (Size edge = begin; edge < end; ++edge) {
          longest = std::max<Size>(longest, counts[graph.column_rows[edge]]);
        }
      }
    });
  }
  return result;
}

py::tuple scan_text(std::string_view text) {
  if (text.empty() || text.back() != '\n') throw py::value_error("expected a final newline");
  const auto size = static_cast<Size>(text.size());
  const Workspace scratch((size + size / 2) * Size{sizeof(int32_t)});
  int32_t* const line_ends = scratch.data<int32_t>();
  int32_t* const values = line_ends + size;
  const ScannedText scanned = scan_numbers(text, values, line_ends);
  return py::make_tuple(
      scanned.plain ? py::object(py::array_t<int32_t>(scanned.words, values)) : py::none(),
      py::array_t<int32_t>(scanned.lines, line_ends));
}

}  // namespace

void bind_codes(py::module_& module) {
  module.def("encode", encode);
  module.def("extend_basis", extend_basis);
  module.def("grow_edges", grow_edges);
  module.def("scan_numbers", scan_text);
}

}  // namespace pybp
