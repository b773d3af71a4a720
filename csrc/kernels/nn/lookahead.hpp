// Memory that a thread will need next. A product fetches one cache line of it in each step along
// its depth, so the wait for memory hides behind the arithmetic.
#pragma once

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

constexpr Size cache_line = 64;

class Lookahead {
 public:
  struct Run {
    const char* start;
    Size lines, step;
  };

  bool empty() const { return next_ == count_; }
  void clear() { next_ = count_ = 0; }

  void add(const void* start, Size bytes) {
    add_strided(start, ceil_div(bytes, cache_line), cache_line);
  }

  // A line every `step` bytes. Runs beyond the capacity are ignored.
  void add_strided(const void* start, Size lines, Size step) {
    if (lines > 0 && count_ < capacity)
      runs_[count_++] = {static_cast<const char*>(start), lines, step};
  }

  // Removes the next lines: at least one, and at most `most`.
  PYBP_INLINE Run take(Size most) {
    Run& run = runs_[next_];
    const Run taken{run.start, smaller(run.lines, most), run.step};
    run.start += taken.lines * run.step;
    run.lines -= taken.lines;
    next_ += run.lines == 0;
    return taken;
  }

 private:
  static constexpr Size capacity = 32;
  Run runs_[capacity];
  Size next_ = 0, count_ = 0;
};

}  // namespace pybp::PYBP_ISA
