#include "core/simulation.hpp"

#include "kernels/threefry.hpp"

namespace pybp::PYBP_ISA {
namespace {

void draw_messages(const RandomKey& key, uint64_t first, Size k, uint64_t* slot) {
  constexpr Size stretch = 512, per_block = random_block / 2;
  const auto skip = [first](Vec<uint64_t> frames) {
    return frames >> static_cast<int>(first % 64);
  };
  alignas(64) uint64_t drawn[stretch];
  for (Size begin = 0; begin < k; begin += stretch) {
    const Size count = smaller(k - begin, stretch);
    random_bits({key, first / 64, Purpose::messages}, begin / per_block, ceil_div(count, per_block),
                drawn);
    transform(slot + begin, count, skip, drawn);
  }
}

Size count_differences(const uint8_t* a, const uint8_t* b, const uint8_t* counted, Size count) {
  constexpr Size width = lanes<uint8_t>;
  // Most frames have none, and finding that out needs no sum.
  const Size whole = count / width * width, rest = count - whole;
  auto seen = (load_first(a + whole, rest) ^ load_first(b + whole, rest)) &
              load_first(counted + whole, rest);
  for (Size i = 0; i < whole; i += width) seen |= (load(a + i) ^ load(b + i)) & load(counted + i);
  if (all(seen == Vec<uint8_t>(0))) return 0;
  int32_t differences = 0;
  for (Size i = 0; i < count; ++i) differences += (a[i] ^ b[i]) & counted[i];
  return differences;
}

constexpr SimulationKernels table{draw_messages, count_differences};

}  // namespace
}  // namespace pybp::PYBP_ISA

PYBP_EXPORT_KERNELS(SimulationKernels, table)
