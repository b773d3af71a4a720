#include "bindings/channel_record.hpp"
#include "bindings/gil.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/team.hpp"

namespace pybp {
namespace {

// Fewer bits than this are not worth waking a thread for.
constexpr Size piece_bits = Size{1} << 18;

void transmit(const py::tuple& record, const py::array& word_array, py::handle llr_array,
              uint64_t first) {
  const Channel channel = channel_record(record);
  const Size frames = word_array.shape(0), n = word_array.shape(1);
  const View<const uint8_t> words(word_array, frames * n);
  const View<float> llr(llr_array, frames * n);
  const auto kernel = kernels<ChannelKernels>().transmit;
  const WithoutGil released;
  parallel_for(frames, piece_bits / (n + 64) + 1, [&](Size begin, Size end) {
    for (Size i = begin; i < end; ++i) {
      kernel(channel, first + i, words.data + i * n, n, llr.data + i * n);
    }
  });
}

}  // namespace

void bind_channels(py::module_& module) { module.def("transmit", transmit); }

}  // namespace pybp
