// The process's one set of helper threads. A forked child starts a set of its own.
#pragma once

#include <functional>

namespace pybp {

// The most threads that a job may use, the caller included.
int thread_limit();
void set_thread_limit(int threads);

// Spins while a wait is likely to be short, then gives the core away.
class Backoff {
 public:
  void pause();
  bool spinning() const { return spins_ < spin_limit; }

 private:
  static constexpr int spin_limit = 2000;
  int spins_ = 0;
};

// Exclusive use of up to `wanted` helpers. While another job holds them, it gets none.
class Helpers {
 public:
  explicit Helpers(int wanted);
  ~Helpers();
  Helpers(const Helpers&) = delete;
  Helpers& operator=(const Helpers&) = delete;

  int count() const { return count_; }
  // Has helper i = 1 .. count() call task(i), which must not throw and must outlive the calls.
  void start(const std::function<void(int)>& task);
  // Waits for those calls for a few milliseconds at most, and says whether all have returned.
  bool finished();

 private:
  struct Pool;
  static Pool*& process_pool();

  Pool* pool_ = nullptr;
  int count_ = 0;
};

}  // namespace pybp
