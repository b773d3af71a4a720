// Finds out by the clock whether a team of threads is quicker than one.
//
// It may well not be: the cores may be busy, or so far apart that passing the weights between them
// takes longer than the arithmetic. Results are the same either way, so the choice is free.
#pragma once

#include <chrono>

#include "core/pacer.hpp"

namespace pybp {

// Uses the quicker way, and tries the other now and then, for about 1% of the time.
class ClockPacer final : public Pacer {
 public:
  explicit ClockPacer(Size threads = 1) : threads_(static_cast<double>(threads)) {}

  // A pacer may serve many jobs of one kind. Returns whether a job of so many rows needs a team.
  bool start_job(Size rows);
  bool use_team(Size rows) override;

 private:
  using Clock = std::chrono::steady_clock;

  struct Tally {
    double seconds = 0, rows = 0;

    double per_row() const { return seconds / rows; }
  };

  void choose(double batch_rows);

  double threads_;
  Tally tallies_[2];  // recent batches alone, and as a team
  bool team_ = true;

  double settled_seconds_ = 0;  // since the last change
  double seconds_to_trial_ = 0;
  // The batch under way. It has no rows if it is not being timed.
  Clock::time_point batch_start_;
  Size batch_rows_ = 0;
};

}  // namespace pybp
