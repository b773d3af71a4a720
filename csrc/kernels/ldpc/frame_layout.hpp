// Decodes with a frame in each lane. A lane whose frame is done takes the next one at once, so no
// lane waits for the slowest.
#pragma once

#include "kernels/ldpc/frame_io.hpp"
#include "kernels/ldpc/lanes.hpp"

namespace pybp::PYBP_ISA {

// Which of the `candidates` lanes satisfy every check.
template <class T>
uint64_t satisfied_lanes(const Steps& checks, Decisions<T> decisions, const T* posteriors,
                         uint64_t candidates) {
  const int32_t* offsets = checks.operands;
  for (const GraphTask task : checks.tasks) {
    for (int row = 0; row < task.count; ++row, offsets += task.degree) {
      candidates &= ~decisions.failed_checks(posteriors, offsets, task.degree);
      if (candidates == 0) return 0;
    }
  }
  return candidates;
}

template <class T>
void decode_frames(const DecodeJob& job, DecoderMemory<T>& memory, FrameStream& stream,
                   Iteration<T> iterate) {
  const DecoderSettings& settings = job.settings;
  const Size columns = job.map.columns, packed = packed_columns(columns);
  FrameIo<T> io(job, memory, stream);
  Size ids[lanes<T>];
  int64_t started[lanes<T>] = {};  // the round in which each lane was filled
  uint64_t busy = 0;
  bool more = true;
  for (int64_t round = 0;;) {
    uint64_t fresh = 0;
    // Where weights differ by iteration, the lanes must keep in step.
    const bool refill = busy == 0 || job.weights.iterations <= 1;
    for (uint64_t idle = refill ? ~busy & all_lanes<T> : 0; idle != 0 && more; idle &= idle - 1) {
      const Size lane = __builtin_ctzll(idle);
      more = io.read(lane, ids[lane]);
      fresh |= uint64_t{more} << lane;
      started[lane] = round;
    }
    busy |= fresh;
    if (busy == 0) return;
    rows_to_lanes(memory.rows, memory.row_stride, columns, fresh, memory.posteriors);

    if (!io.begin_iteration(round - started[0])) return;
    if (settings.max_iter > 0) {
      // What idle lanes hold does not matter.
      iterate(job, memory, fresh == busy ? all_lanes<T> : fresh);
      ++round;
    }

    uint64_t expired = 0;
    for (Size lane = 0; lane < lanes<T>; ++lane)
      expired |= uint64_t{round - started[lane] >= settings.max_iter} << lane;
    const uint64_t candidates = settings.early_stop ? busy : busy & expired;
    if (candidates == 0) continue;
    const uint64_t converged =
        satisfied_lanes(job.program.checks, io.decisions, memory.posteriors, candidates);
    const uint64_t done = converged | (busy & expired);
    if (done == 0) continue;
    io.decisions.pack(memory.posteriors, columns, memory.packed);
    lanes_to_rows(memory.packed, packed, done, memory.packed_rows, packed);
    if (job.soft) lanes_to_rows(memory.posteriors, columns, done, memory.rows, memory.row_stride);
    for (uint64_t left = done; left != 0; left &= left - 1) {
      const Size lane = __builtin_ctzll(left);
      io.decisions.unpack(memory.packed_rows + lane * packed, columns, memory.bits);
      io.write(lane, ids[lane], static_cast<int>(round - started[lane]),
               ((converged >> lane) & 1) != 0);
    }
    busy &= ~done;
  }
}

}  // namespace pybp::PYBP_ISA
