#include "runtime/thread_pool.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

namespace pybp {
namespace {

using Task = std::function<void(int)>;

std::atomic<int> limit{1};

// One thread waits here for a condition that another thread makes true.
class Signal {
 public:
  template <class Ready>
  bool wait(Ready ready, std::chrono::milliseconds patience) {
    for (Backoff backoff; backoff.spinning(); backoff.pause()) {
      if (ready()) return true;
    }
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, patience, ready);
  }

  void notify() {
    const std::lock_guard lock(mutex_);
    changed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
};

struct alignas(64) Inbox {
  std::atomic<const Task*> task{nullptr};
  Signal filled;
};

}  // namespace

int thread_limit() { return limit.load(std::memory_order_relaxed); }
void set_thread_limit(int threads) { limit.store(std::max(threads, 1), std::memory_order_relaxed); }

void Backoff::pause() {
  if (!spinning()) return std::this_thread::yield();
  ++spins_;
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("isb");
#endif
}

struct Helpers::Pool {
  std::atomic<bool> taken{false};
  std::atomic<int> running{0};
  Signal idle;
  std::deque<Inbox> inboxes;

  [[noreturn]] void serve(Inbox* inbox, int index) {
    for (;;) {
      if (!inbox->filled.wait([&] { return inbox->task != nullptr; }, std::chrono::hours(1)))
        continue;
      (*inbox->task.exchange(nullptr))(index);
      if (--running == 0) idle.notify();
    }
  }

  // Returns how many helpers there are, up to `wanted`: the system may refuse to start more.
  int grow(int wanted) {
    for (int index = static_cast<int>(inboxes.size()) + 1; index <= wanted; ++index) {
      try {
        std::thread(&Pool::serve, this, &inboxes.emplace_back(), index).detach();
      } catch (const std::system_error&) {
        inboxes.pop_back();
        return index - 1;
      }
    }
    return wanted;
  }
};

// Never freed: its threads outlive static destructors, and do not exist in a forked child.
Helpers::Pool*& Helpers::process_pool() {
  static Pool* pool = [] {
#ifndef _WIN32
    pthread_atfork(nullptr, nullptr, [] { process_pool() = new Pool; });
#endif
    return new Pool;
  }();
  return pool;
}

Helpers::Helpers(int wanted) {
  if (wanted < 1 || process_pool()->taken.exchange(true)) return;
  pool_ = process_pool();
  count_ = pool_->grow(wanted);
}

Helpers::~Helpers() {
  if (pool_ != nullptr) pool_->taken = false;
}

void Helpers::start(const Task& task) {
  if (count_ == 0) return;
  pool_->running = count_;
  for (int i = 0; i < count_; ++i) {
    pool_->inboxes[i].task = &task;
    pool_->inboxes[i].filled.notify();
  }
}

bool Helpers::finished() {
  return count_ == 0 ||
         pool_->idle.wait([&] { return pool_->running == 0; }, std::chrono::milliseconds(10));
}

}  // namespace pybp
