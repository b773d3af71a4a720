#include "kernels/ldpc/decoder.hpp"

PYBP_EXPORT_KERNELS(DecoderKernels<int8_t>, decoder_kernels<int8_t>)
