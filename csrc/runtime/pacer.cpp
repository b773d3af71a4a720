#include "runtime/pacer.hpp"

#include <algorithm>

namespace pybp {
namespace {

// A trial spans a few of the scheduler's time slices, or a busy core would go unnoticed.
constexpr double trial_seconds = 0.004;
constexpr double memory_seconds = 0.05;
// The time between trials, as a multiple of what one is expected to lose.
constexpr double patience = 100, first_patience = 5;

}  // namespace

bool ClockPacer::start_job(Size rows) {
  batch_rows_ = 0;
  if (team_ || seconds_to_trial_ <= 0) return true;
  const double seconds = tallies_[0].per_row() * static_cast<double>(rows);
  if (seconds >= seconds_to_trial_) return true;
  settled_seconds_ += seconds;
  seconds_to_trial_ -= seconds;
  return false;
}

bool ClockPacer::use_team(Size rows) {
  const Clock::time_point now = Clock::now();
  if (batch_rows_ > 0) {
    const double seconds = std::chrono::duration<double>(now - batch_start_).count();
    Tally& tally = tallies_[team_];
    const double kept = memory_seconds / (memory_seconds + seconds);
    tally = {tally.seconds * kept + seconds, tally.rows * kept + static_cast<double>(batch_rows_)};
    settled_seconds_ += seconds;
    if (settled_seconds_ >= trial_seconds) choose(static_cast<double>(batch_rows_));
  }
  batch_start_ = now;
  batch_rows_ = rows;
  return team_;
}

void ClockPacer::choose(double batch_rows) {
  Tally& other = tallies_[!team_];
  const bool other_is_known = other.rows > 0;
  const double cost = tallies_[team_].per_row();
  const double other_cost = other_is_known ? other.per_row() : cost * threads_;
  if (cost <= other_cost) {
    const double length = std::max(trial_seconds, other_cost * batch_rows);
    const double loss = length * std::max(1 - cost / other_cost, 0.1);
    seconds_to_trial_ = loss * (other_is_known ? patience : first_patience) - settled_seconds_;
    if (seconds_to_trial_ > 0) return;
    other = {};  // A trial starts from a clean slate.
  }
  team_ = !team_;
  settled_seconds_ = seconds_to_trial_ = 0;
}

}  // namespace pybp
