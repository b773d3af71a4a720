// Runs a job on a team of threads, and stops it on Ctrl-C.
#pragma once

#include <functional>

#include "core/kernel_table.hpp"
#include "core/worker.hpp"

namespace pybp {

// Installs the function that a long job's calling thread runs every 40 ms. If it throws, the job
// is interrupted.
void set_interrupt_check(void (*check)());

// Calls job(worker) on up to `threads` threads, this one included, with subnormals flushed to zero.
// The thread limit applies, and a busy pool leaves a team of one: split work by worker.team_size.
// Once all have returned, rethrows the first exception of a member or of the interrupt check.
void run_team(Size threads, const std::function<void(Worker&)>& job);

// Calls piece(begin, end) for every run of `step` items out of `count`, on as many threads as there
// are runs. A run should take from some tens of microseconds to a few milliseconds.
void parallel_for(Size count, Size step, const std::function<void(Size, Size)>& piece);

}  // namespace pybp
