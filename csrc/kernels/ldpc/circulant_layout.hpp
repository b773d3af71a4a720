// Decodes one frame at a time, with the rows of a circulant across the lanes.
#pragma once

#include "kernels/ldpc/frame_io.hpp"
#include "kernels/ldpc/lanes.hpp"

namespace pybp::PYBP_ISA {

// Makes both copies of every block current.
template <class T>
void widen_windows(const Program& program, T* posteriors) {
  const Size z = program.lifting;
  T* block = posteriors + program.first_block;
  for (const Size start : program.window_starts) {
    std::memcpy(block, block + z, start * sizeof(T));
    std::memcpy(block + z + start, block + start, (z - start) * sizeof(T));
    block += program.block_stride;
  }
}

// Needs wide windows.
template <class T>
bool satisfies_checks(const Program& program, const FrameIo<T>& io, const T* posteriors) {
  const int32_t* offsets = program.checks.operands;
  const Gap* gap = program.gaps.begin();
  int32_t layer = 0;
  for (const GraphTask task : program.checks.tasks) {
    for (Size row = 0; row < program.lifting; row += lanes<T>) {
      Vec<T> parity(0);
      for (int i = 0; i < task.degree; ++i) parity ^= io.decisions(posteriors + offsets[i] + row);
      uint64_t failed = has_sign(parity).mask();
      for (; gap != program.gaps.end() && gap->layer == layer && gap->row < row + lanes<T>; ++gap) {
        failed ^= (has_sign(io.decisions(posteriors + gap->offset)).mask() & 1) << (gap->row - row);
      }
      if (failed << (64 - smaller(lanes<T>, program.lifting - row)) != 0) return false;
    }
    offsets += task.degree;
    ++layer;
  }
  return true;
}

template <class T>
void decode_circulants(const DecodeJob& job, DecoderMemory<T>& memory, FrameStream& stream,
                       Iteration<T> iterate) {
  const DecoderSettings& settings = job.settings;
  const Program& program = job.program;
  const Size z = program.lifting, blocks = program.window_starts.count;
  T* const first_block = memory.posteriors + program.first_block;
  FrameIo<T> io(job, memory, stream);
  for (Size id = 0; !stream.interrupted() && io.read(0, id);) {
    for (Size lane = 1; lane < lanes<T>; ++lane) memory.offsets[lane] = memory.offsets[0];
    for (Size block = 0; block < blocks; ++block) {
      for (const Size copy : {Size{0}, z}) {
        std::memcpy(first_block + block * program.block_stride + copy, io.row(0) + block * z,
                    z * sizeof(T));
      }
    }

    int iterations = 0;
    bool converged = false;
    do {
      if (settings.max_iter > 0) {
        if (stream.interrupted()) return;
        memory.iteration = iterations;
        iterate(job, memory, iterations++ == 0 ? all_lanes<T> : 0);
      }
      if (settings.early_stop || iterations == settings.max_iter) {
        widen_windows(program, memory.posteriors);
        converged = satisfies_checks(program, io, memory.posteriors);
      }
    } while (!converged && iterations < settings.max_iter);

    for (Size block = 0; block < blocks; ++block) {
      std::memcpy(io.row(0) + block * z, first_block + block * program.block_stride, z * sizeof(T));
    }
    io.write(0, id, iterations, converged);
  }
}

}  // namespace pybp::PYBP_ISA
