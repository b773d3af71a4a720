// Decodes one frame at a time, with the rows of a circulant across the lanes.
#pragma once

#include "kernels/ldpc/frame_io.hpp"
#include "kernels/ldpc/lanes.hpp"

namespace pybp::PYBP_ISA {

// Copies whole vectors, and so up to a vector too much.
template <class T>
PYBP_INLINE void copy_at_least(T* to, const T* from, Size count) {
  for (Size i = 0; i < count; i += lanes<T>) store(to + i, in_order(load(from + i)));
}

template <class T>
void row_to_blocks(const Program& program, const T* row, T* home) {
  const Size z = program.lifting, stride = program.block_stride;
  for (const Size rotation : program.rotations) {
    copy_at_least(home, row + rotation, z - rotation);
    copy_at_least(home + z - rotation, row, rotation);
    row += z;
    home += stride;
  }
  // In a pass of its own, so that no load waits for the stores that it spans.
  for (Size left = program.rotations.count; left > 0; --left) {
    home -= stride;
    store(home + z, load(home));
  }
}

template <class T>
void blocks_to_row(const Program& program, const T* home, T* row) {
  const Size z = program.lifting, stride = program.block_stride;
  for (const Size rotation : program.rotations) {
    copy_at_least(row, home + z - rotation, rotation);
    copy_at_least(row + rotation, home, z - rotation);
    row += z;
    home += stride;
  }
}

template <class T>
bool satisfies_checks(const Program& program, Decisions<T> decisions, const T* posteriors) {
  const int32_t* offsets = program.checks.operands;
  const Gap* gap = program.gaps.begin();
  int32_t layer = 0;
  for (const GraphTask task : program.checks.tasks) {
    for (Size row = 0; row < program.lifting; row += lanes<T>, offsets += task.degree) {
      Vec<T> parity(0);
      for (int i = 0; i < task.degree; ++i) parity ^= decisions.at(posteriors + offsets[i]);
      uint64_t failed = has_sign(parity).mask();
      for (; gap != program.gaps.end() && gap->layer == layer && gap->row < row + lanes<T>; ++gap) {
        failed ^= (has_sign(decisions.at(posteriors + gap->offset)).mask() & 1) << (gap->row - row);
      }
      if (failed << (64 - smaller(lanes<T>, program.lifting - row)) != 0) return false;
    }
    ++layer;
  }
  return true;
}

template <class T>
void decode_circulants(const DecodeJob& job, DecoderMemory<T>& memory, FrameStream& stream,
                       Iteration<T> iterate) {
  const DecoderSettings& settings = job.settings;
  const Program& program = job.program;
  FrameIo<T> io(job, memory, stream);
  for (Size id = 0; io.read(0, id);) {
    for (Size lane = 1; lane < lanes<T>; ++lane) memory.offsets[lane] = memory.offsets[0];
    row_to_blocks(program, io.row(0), memory.posteriors);

    int iterations = 0;
    bool converged = false;
    do {
            if (!io.begin_iteration(iterations)) return;
      if (settings.max_iter > 0) iterate(job, memory, iterations++ == 0 ? all_lanes<T> : 0);
      if (settings.early_stop || iterations == settings.max_iter)
        converged = satisfies_checks(program, io.decisions, memory.posteriors);
    } while (!converged && iterations < settings.max_iter);

    blocks_to_row(program, memory.posteriors, io.row(0));
    io.decisions.of_row(io.row(0), job.map.columns, memory.bits);
    io.write(0, id, iterations, converged);
  }
}

}  // namespace pybp::PYBP_ISA
