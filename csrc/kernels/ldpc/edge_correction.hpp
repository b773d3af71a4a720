// Min-sum's correction with a scale and an offset for each edge.
#pragma once

#include "kernels/ldpc/decoder_memory.hpp"
#include "kernels/ldpc/min_sum.hpp"

namespace pybp::PYBP_ISA {

// magnitude -> max(scale * magnitude - offset, 0), with the weights of the memory's iteration.
template <class T>
struct EdgeCorrection {
  static constexpr bool integer = std::is_integral_v<T>;
  using Weight = std::conditional_t<integer, uint32_t, float>;

  Magnitude<T> ceiling{Unsigned<T>(integer ? Llrs<T>::certain : Llrs<T>::largest_message)};
  // For int8: the unit of the offsets, in each lane's own steps.
  Magnitude<T> offset_unit;
  const T* first_message;
  const Weight* weights;
  Size stride;

  EdgeCorrection(const WeightTable& table, const DecoderMemory<T>& memory)
      : offset_unit(bitwise_cast<Unsigned<T>>(load(memory.offsets))),
        first_message(memory.messages),
        weights(static_cast<const Weight*>(table.values) +
                smaller(memory.iteration, table.iterations - 1) * (integer ? 1 : 2) * table.stride),
        stride(table.stride) {}

  template <class Row>
  PYBP_INLINE Magnitude<T> for_edge(Magnitude<T> m, const Row& row, Size edge) const {
    const Weight* const weight =
        weights + size_t(row.at.messages - first_message) / lanes<T> + edge;
    if constexpr (integer) {
      return min(weighted_difference(m, offset_unit, *weight),
                 Magnitude<T>(Llrs<T>::largest_message));
    } else {
      return max(m * T(weight[0]) - T(weight[stride]), Vec<T>(0));
    }
  }
};

}  // namespace pybp::PYBP_ISA
