#include "kernels/ldpc/decoder.hpp"

PYBP_EXPORT_KERNELS(DecoderKernels<float>, decoder_kernels<float>)
