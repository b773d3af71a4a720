#include "runtime/team.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>

#include "runtime/float_mode.hpp"
#include "runtime/thread_pool.hpp"

namespace pybp {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto check_interval = std::chrono::milliseconds(40);

void (*interrupt_check)() = [] {};

struct Team {
  alignas(64) std::atomic<int> arrived{0};
  // Counts barriers in twos. The lowest bit is the last barrier's verdict.
  alignas(64) std::atomic<unsigned> phase{0};
  alignas(64) std::atomic<bool> interrupted{false};
  // A member has thrown, and so will not come to any barrier.
  std::atomic<bool> broken{false};
  std::exception_ptr error;

  void record_current_exception() {
    if (!interrupted.exchange(true)) error = std::current_exception();
  }
};

class Member final : public Worker {
 public:
  Member(int member, int members, Team& team) : Worker(member, members), team_(team) {}

  void run(const std::function<void(Worker&)>& job) {
    try {
      const FlushToZero flush;
      job(*this);
    } catch (...) {
      team_.record_current_exception();
      team_.broken = true;
    }
  }

  bool interrupted() override {
    if (team_.interrupted.load(std::memory_order_relaxed)) return true;
    if (rank == 0) check_when_due();
    return team_.interrupted.load(std::memory_order_relaxed);
  }

  bool wait() override {
    if (team_size == 1) return team_.interrupted.load(std::memory_order_relaxed);
    const unsigned before = team_.phase.load(std::memory_order_acquire);
    if (team_.arrived.fetch_add(1, std::memory_order_acq_rel) == team_size - 1) {
      team_.arrived.store(0, std::memory_order_relaxed);
      const unsigned verdict = team_.interrupted ? 1 : 0;
      team_.phase.store((before & ~1U) + 2 + verdict, std::memory_order_release);
    }
    for (Backoff backoff; !team_.broken; backoff.pause()) {
      const unsigned now = team_.phase.load(std::memory_order_acquire);
      if (now != before) return (now & 1U) != 0;
    }
    return true;
  }

 private:
  void check_when_due() {
    const Clock::time_point now = Clock::now();
    if (next_check_ == Clock::time_point()) next_check_ = now + check_interval;
    if (now < next_check_) return;
    try {
      const FlushToZero user_code(false);
      interrupt_check();
    } catch (...) {
      team_.record_current_exception();
    }
    next_check_ = Clock::now() + check_interval;
  }

  Team& team_;
  Clock::time_point next_check_;
};

}  // namespace

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void run_team(Size threads, const std::function<void(Worker&)>& job) {
  Helpers helpers(static_cast<int>(std::min<Size>(threads, thread_limit())) - 1);
  const int size = helpers.count() + 1;
  Team team;
  const auto join = [&](int rank) { Member(rank, size, team).run(job); };
  const std::function<void(int)> task = std::cref(join);
  helpers.start(task);
  Member caller(0, size, team);
  caller.run(job);
  while (!helpers.finished()) caller.interrupted();
  if (team.error) std::rethrow_exception(team.error);
}

void parallel_for(Size count, Size step, const std::function<void(Size, Size)>& piece) {
  std::atomic<Size> next{0};
  run_team((count + step - 1) / step, [&](Worker& worker) {
    for (Size begin = next.fetch_add(step); begin < count && !worker.interrupted();
         begin = next.fetch_add(step)) {
      piece(begin, std::min(begin + step, count));
    }
  });
}

}  // namespace pybp
