// Memory that a thread will need next. A product fetches one cache line of it in each step along
// its depth, so the wait for memory hides behind the arithmetic.
#pragma once

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

constexpr Size cache_line = 64;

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

    PYBP_INLINE void fetch_one() {
      __builtin_prefetch(list ? start + *list * step : start, 0, 2);
      skip(1);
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

 private:
  static constexpr Size capacity = 32;
  Run runs_[capacity];
  Size next_ = 0, count_ = 0;
};

}  // namespace pybp::PYBP_ISA
