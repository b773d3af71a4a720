#include "kernels/ldpc/decoder.hpp"

PYBP_EXPORT_KERNELS(DecoderKernels<double>, decoder_kernels<double>)
