// The iteration of a trained decoder.
#include "kernels/ldpc/decoder.hpp"
#include "kernels/ldpc/edge_correction.hpp"

namespace pybp::PYBP_ISA {

template <class T>
void iterate_weighted(const DecodeJob& job, const DecoderMemory<T>& memory, uint64_t fresh) {
  const MinSum<T, EdgeCorrection<T>> rule{{job.weights, memory}};
  pass_messages<widest_in_registers<T>>(rule, job, memory, fresh);
}

template void iterate_weighted(const DecodeJob&, const DecoderMemory<int8_t>&, uint64_t);
template void iterate_weighted(const DecodeJob&, const DecoderMemory<float>&, uint64_t);
template void iterate_weighted(const DecodeJob&, const DecoderMemory<double>&, uint64_t);

}  // namespace pybp::PYBP_ISA
