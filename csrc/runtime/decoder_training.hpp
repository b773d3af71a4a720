// Trains a decoder's weights, on as many threads as pay.
#pragma once

#include "core/decoder_training.hpp"
#include "runtime/decoder.hpp"

namespace pybp {

// `decoder` is float32 and has weights, which say only which edges share one. It gives the job.
void train_decoder(const Decoder& decoder, DecoderTraining training);

}  // namespace pybp
