// The fastest arithmetic that one core can do: independent multiply-adds that stay in registers.
// Each function returns the floating-point operations that it did.

#if defined(__AVX512F__)
enum { lanes = 16, chains = 24 };
#elif defined(__AVX__)
enum { lanes = 8, chains = 12 };
#elif defined(__aarch64__)
enum { lanes = 4, chains = 24 };
#else
enum { lanes = 4, chains = 12 };
#endif

typedef float Vector __attribute__((vector_size(4 * lanes)));

// Volatile, so that the compiler can neither fold the chains nor drop them.
static volatile Vector source, sink;

static inline double run(long steps, Vector (*step)(Vector, Vector)) {
  const Vector factor = source + 0.5f;
  Vector sums[chains];
  for (int i = 0; i < chains; ++i) sums[i] = source;
  for (long done = 0; done < steps; ++done) {
#pragma GCC unroll 24
    for (int i = 0; i < chains; ++i) sums[i] = step(sums[i], factor);
  }
  for (int i = 0; i < chains; ++i) sink = sums[i];
  return 2.0 * lanes * chains * steps;
}

static Vector multiply_add(Vector sum, Vector factor) { return sum * factor + factor; }

double float32(long steps) { return run(steps, multiply_add); }

#ifdef __AVX512BF16__
#include <immintrin.h>

static Vector dot_pairs(Vector sum, Vector factor) {
  return _mm512_dpbf16_ps(sum, (__m512bh)factor, (__m512bh)factor);
}

double bfloat16(long steps) { return 2 * run(steps, dot_pairs); }
#endif
