// Decodes one frame at a time, with the rows of a circulant across the lanes.
#pragma once

#include "kernels/ldpc/frame_io.hpp"
#include "kernels/ldpc/lanes.hpp"

namespace pybp::PYBP_ISA {

// Calls visit(place, column) for runs of a vector's length that cover the home buffers and the
// columns. A run may overshoot, onto columns that a later one covers.
template <class T, class Visit>
PYBP_INLINE void for_each_run(const Program& program, Visit visit) {
  const Size z = program.lifting, stride = program.block_stride;
  Size home = 0, column = 0;
  for (const Size rotation : program.rotations) {
    for (Size i = 0; i < rotation; i += lanes<T>) visit(home + z - rotation + i, column + i);
    for (Size i = 0; i < z - rotation; i += lanes<T>) visit(home + i, column + rotation + i);
    home += stride;
    column += z;
  }
}

template <class T>
void fill_blocks(const Program& program, const T* row, T* homes) {
  const Size z = program.lifting, stride = program.block_stride;
  T* home = homes;
  for (const Size rotation : program.rotations) {
    for (Size i = 0; i < z - rotation; i += lanes<T>)
      store(home + i, opaque(load(row + rotation + i)));
    for (Size i = 0; i < rotation; i += lanes<T>)
      store(home + z - rotation + i, opaque(load(row + i)));
    row += z;
    home += stride;
  }
  // In a pass of its own, so that no load waits for the stores that it spans.
  for (; homes < home; homes += stride) store(homes + z, load(homes));
}

template <class T>
bool satisfies_checks(const Program& program, Decisions<T> decisions, const T* posteriors) {
  const int32_t* offsets = program.checks.operands;
  const Gap* gap = program.gaps.begin();
  int32_t layer = 0;
  for (const GraphTask task : program.checks.tasks) {
    for (Size row = 0; row < program.lifting; row += lanes<T>, offsets += task.degree) {
      uint64_t failed = decisions.failed_checks(posteriors, offsets, task.degree);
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
    fill_blocks(program, io.row(0), memory.posteriors);

    int iterations = 0;
    bool converged = false;
    do {
      if (!io.begin_iteration(iterations)) return;
      if (settings.max_iter > 0) iterate(job, memory, iterations++ == 0 ? all_lanes<T> : 0);
      if (settings.early_stop || iterations == settings.max_iter)
        converged = satisfies_checks(program, io.decisions, memory.posteriors);
    } while (!converged && iterations < settings.max_iter);

    const T* const homes = memory.posteriors;
    for_each_run<T>(program,
                    [homes, decisions = io.decisions, bits = memory.bits](Size place, Size column) {
                      decisions.store_bits(bits + column, homes + place);
                    });
    if (job.soft) {
      for_each_run<T>(program, [homes, row = io.row(0)](Size place, Size column) {
        store(row + column, load(homes + place));
      });
    }
    io.write(0, id, iterations, converged);
  }
}

}  // namespace pybp::PYBP_ISA
