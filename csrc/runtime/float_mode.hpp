// Subnormal numbers can make arithmetic a hundred times slower, so long jobs treat them as zero.
#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace pybp {

// Sets this thread's handling of subnormals until the end of the scope.
class FlushToZero {
 public:
  explicit FlushToZero(bool flush = true) : saved_(read()) {
    write(flush ? saved_ | flush_bits : saved_ & ~flush_bits);
  }
  ~FlushToZero() { write(saved_); }
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr uint64_t flush_bits = 0x8040;  // MXCSR: FTZ and DAZ
  static uint64_t read() { return _mm_getcsr(); }
  static void write(uint64_t mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
  static constexpr uint64_t flush_bits = 1U << 24;  // FPCR: FZ
  static uint64_t read() {
    uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
#error "pybp's kernels need x86-64 or AArch64"
#endif

  uint64_t saved_;
};

}  // namespace pybp
