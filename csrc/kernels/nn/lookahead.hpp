// Memory that a thread will need next. A product fetches one cache line of it in each step along
// its depth, so the wait for memory hides behind the arithmetic.
#pragma once

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

constexpr Size cache_line = 64;

enum class Cache { l1 = 3, l2 = 2 };

class Lookahead {
 public:
  // The lines at start + i * step, for i = 0, 1, 2, ... or for the i in a list.
  struct Run {
    const char* start;
    Size lines, step;
    const int64_t* list;

    PYBP_INLINE void skip(Size count) {
      lines -= count;
      if (list)
        list += count;
      else
        start += count * step;
    }

    // Calls between() after each line.
    template <Cache cache, class Function>
    PYBP_INLINE void fetch(Function between) const {
      constexpr int hint = static_cast<int>(cache);
      if (list) {
        for (const int64_t* i = list; i < list + lines; ++i, between())
          __builtin_prefetch(start + *i * step, 0, hint);
      } else {
        for (Size i = 0; i < lines; ++i, between()) __builtin_prefetch(start + i * step, 0, hint);
      }
    }
  };

  bool empty() const { return next_ == count_; }
  void clear() { next_ = count_ = 0; }

  void add(const void* start, Size bytes) {
    add_run(start, ceil_div(bytes, cache_line), cache_line);
  }

  // Runs beyond the capacity are ignored.
  void add_run(const void* start, Size lines, Size step, const int64_t* list = nullptr) {
    if (lines > 0 && count_ < capacity) {
      runs_[count_++] = {static_cast<const char*>(start), lines, step, list};
    }
  }

  // Removes the next lines: at least one, and at most `most`.
  PYBP_INLINE Run take(Size most) {
    Run& rest = runs_[next_];
    Run taken = rest;
    taken.lines = smaller(rest.lines, most);
    rest.skip(taken.lines);
    next_ += rest.lines == 0;
    return taken;
  }

  // Fetches up to so many lines at once.
  PYBP_INLINE void fetch(Size most) {
    if (!empty()) take(most).fetch<Cache::l2>([] {});
  }

 private:
  static constexpr Size capacity = 32;
  Run runs_[capacity];
  Size next_ = 0, count_ = 0;
};

}  // namespace pybp::PYBP_ISA
