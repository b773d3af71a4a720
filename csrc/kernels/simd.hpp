// The vector types and primitives of the instruction set being compiled, PYBP_ISA.
// No other file names xsimd or an intrinsic. Operators, and functions such as fma, min, max, abs,
// sqrt, select and reduce_add, are found through their arguments.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

// GCC 12 warns about its own AVX-512 headers (GCC bug 105593).
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#ifdef __aarch64__
#include "kernels/simd_neon.hpp"
#endif
#include <xsimd/xsimd.hpp>
#pragma GCC diagnostic pop

#include "core/kernel_table.hpp"

#define PYBP_INLINE inline __attribute__((always_inline))
#define PYBP_LAMBDA_INLINE __attribute__((always_inline))
#define PYBP_NOINLINE __attribute__((noinline))
#define PYBP_FLATTEN __attribute__((flatten))
#define PYBP_UNROLL _Pragma("GCC unroll 64")

namespace pybp::PYBP_ISA {

template <class T>
using Vec = xsimd::batch<T>;
template <class T>
using Mask = xsimd::batch_bool<T>;
template <class T>
constexpr Size lanes = Vec<T>::size;
// The signed integer as wide as T.
template <class T>
using IntegerLike = xsimd::as_integer_t<T>;
template <class T>
using BitsOf = xsimd::as_unsigned_integer_t<T>;

#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int vector_registers = 32;
#else
constexpr int vector_registers = 16;
#endif

using xsimd::batch_bool_cast;
using xsimd::batch_cast;
using xsimd::bitwise_cast;
using xsimd::rotl;

// Standard-library templates are shared between instruction sets at link time; these are not.
template <class T>
constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}
template <class T>
constexpr T larger(T a, T b) {
  return a < b ? b : a;
}
constexpr Size ceil_div(Size count, Size step) { return (count + step - 1) / step; }
constexpr Size round_up(Size count, Size step) { return ceil_div(count, step) * step; }

// Hides a value from the optimiser. It then cannot keep earlier results that depend on the value,
// nor reorder the computations that pass through here. Left to itself, it strings each chain of
// dependent operations together, and they clog the processor's scheduler.
template <class T>
PYBP_INLINE Vec<T> opaque(Vec<T> x) {
#if defined(__AVX2__)
  asm volatile("" : "+v"(x.data));
#endif
  return x;
}

PYBP_INLINE Size opaque(Size x) {
  asm volatile("" : "+r"(x));
  return x;
}

// ---- Memory ----

template <class T>
PYBP_INLINE Vec<T> load(const T* from) {
  return Vec<T>::load_unaligned(from);
}

template <class T>
PYBP_INLINE void store(T* to, Vec<T> value) {
  value.store_unaligned(to);
}

// The first `count` lanes, 0 <= count <= lanes; the rest are zero and their memory is not touched.
template <class T>
PYBP_INLINE Vec<T> load_first(const T* from, Size count) {
#if defined(__AVX512BW__)
  const auto bytes = _bzhi_u64(~0ULL, count * sizeof(T));
  return bitwise_cast<T>(Vec<int8_t>(_mm512_maskz_loadu_epi8(bytes, from)));
#else
#if defined(__AVX2__)
  if constexpr (sizeof(T) >= 4) {
    const auto words = _mm256_cmpgt_epi32(_mm256_set1_epi32(count * (sizeof(T) / 4)),
                                          _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return bitwise_cast<T>(
        Vec<float>(_mm256_maskload_ps(reinterpret_cast<const float*>(from), words)));
  }
#endif
  T padded[lanes<T>] = {};
  for (Size i = 0; i < lanes<T>; ++i) {
    if (i < count) padded[i] = from[i];
  }
  return load(padded);
#endif
}

template <class T>
PYBP_INLINE void store_first(T* to, Vec<T> value, Size count) {
#if defined(__AVX512BW__)
  _mm512_mask_storeu_epi8(to, _bzhi_u64(~0ULL, count * sizeof(T)), bitwise_cast<int8_t>(value));
#else
  // AVX2's masked store is slower than this on AMD processors.
  T all[lanes<T>];
  store(all, value);
  for (Size i = 0; i < lanes<T>; ++i) {
    if (i < count) to[i] = all[i];
  }
#endif
}

// Asks for sole ownership of a cache line that another core may have read.
PYBP_INLINE void prefetch_to_write(const void* address) {
#if defined(__AVX2__)
  // The builtin needs a flag that the x86-64 levels lack. Haswell takes this as a no-op.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

// As many bytes as there are 32-bit lanes, one to a lane.
PYBP_INLINE Vec<uint32_t> load_widened(const uint8_t* from) {
#if defined(__AVX512F__)
  return _mm512_cvtepu8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
#elif defined(__AVX2__)
  return _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from)));
#else
  return {from[0], from[1], from[2], from[3]};
#endif
}

// The lanes set in `mask`, with `other` in the rest. The whole vector must be readable.
template <class T>
PYBP_INLINE Vec<T> load_where(Mask<T> mask, const T* from, T other) {
#if defined(__AVX512BW__)
  if constexpr (sizeof(T) == 1)
    if (other == 0) return _mm512_maskz_loadu_epi8(mask, from);
  if constexpr (std::is_same_v<T, float>)
    if (other == 0) return _mm512_maskz_loadu_ps(mask, from);
#endif
  return select(mask, load(from), Vec<T>(other));
}

// out[i] = function(in[i]...), a vector at a time.
template <class T, class Function, class... Inputs>
PYBP_INLINE void transform(T* out, Size count, Function function, const Inputs*... in) {
  Size i = 0;
#pragma GCC unroll 2
  for (; i + lanes<T> <= count; i += lanes<T>) store(out + i, function(load(in + i)...));
  if (i < count) store_first(out + i, function(load_first(in + i, count - i)...), count - i);
}

// The same, but writes straight to memory, without reading `out` into the cache first.
template <class T, class Function, class... Inputs>
PYBP_INLINE void transform_past_cache(T* out, Size count, Function function, const Inputs*... in) {
  Size i = 0;
#if defined(__AVX2__)
  i = smaller<Size>(-reinterpret_cast<uintptr_t>(out) % 64 / sizeof(T), count);
  transform(out, i, function, in...);
  for (; i + lanes<T> <= count; i += lanes<T>) {
    const Vec<float> value = bitwise_cast<float>(function(load(in + i)...));
#if defined(__AVX512F__)
    _mm512_stream_ps(reinterpret_cast<float*>(out + i), value);
#else
    _mm256_stream_ps(reinterpret_cast<float*>(out + i), value);
#endif
  }
  _mm_sfence();
#endif
  transform(out + i, count - i, function, in + i...);
}

// ---- Across lanes ----

// Lane i of the result is lane Pick::get(i, lanes) of a followed by b.
template <class Pick, class T>
PYBP_INLINE Vec<T> pick_lanes(Vec<T> a, Vec<T> b) {
  constexpr auto picks = xsimd::make_batch_constant<BitsOf<T>, Pick>();
#if defined(__AVX512F__)
  // xsimd takes several instructions over patterns that this does in one.
  if constexpr (std::is_same_v<T, float>) return _mm512_permutex2var_ps(a, picks.as_batch(), b);
  if constexpr (std::is_same_v<T, double>) return _mm512_permutex2var_pd(a, picks.as_batch(), b);
#endif
  return xsimd::shuffle(a, b, picks);
}

template <unsigned half>
struct InterleavedLanes {
  static constexpr unsigned get(unsigned i, unsigned n) { return i % 2 * n + (half * n + i) / 2; }
};

// a0 b0 a1 b1 ... from the lower halves of a and b, or from the upper halves.
template <class T>
PYBP_INLINE Vec<T> interleave_low(Vec<T> a, Vec<T> b) {
  return pick_lanes<InterleavedLanes<0>>(a, b);
}
template <class T>
PYBP_INLINE Vec<T> interleave_high(Vec<T> a, Vec<T> b) {
  return pick_lanes<InterleavedLanes<1>>(a, b);
}

template <unsigned distance>
struct SwappedLanes {
  static constexpr unsigned get(unsigned i, unsigned /*n*/) { return i ^ distance; }
};

// Exchanges lanes i and i ^ distance.
template <unsigned distance, class T>
PYBP_INLINE Vec<T> swap_lanes(Vec<T> x) {
  return xsimd::swizzle(x, xsimd::make_batch_constant<BitsOf<T>, SwappedLanes<distance>>());
}

// 0, 1, 2, ...
template <class T>
PYBP_INLINE Vec<T> lane_numbers() {
  static constexpr T numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  static_assert(lanes<T> <= 16);
  return load(numbers);
}

// ---- bfloat16 ----

// Whether these functions exist. Call them only if the processor has AVX512-BF16 as well. They are
// inline assembly because the intrinsics would need a further copy of every kernel that uses them.
#if defined(__AVX512BW__)
template <class T>
constexpr bool has_bfloat16 = std::is_same_v<T, float>;

// The lanes of a, then those of b, each rounded to the nearest bfloat16.
PYBP_INLINE Vec<float> bfloat16_concatenated(Vec<float> a, Vec<float> b) {
  __m512 result;
  asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(result) : "v"(a.data), "v"(b.data));
  return result;
}

// Lane i holds a[i] and b[i], rounded likewise.
PYBP_INLINE Vec<float> bfloat16_paired(Vec<float> a, Vec<float> b) {
  const auto i = batch_cast<int32_t>(lane_numbers<float>());
  const auto halves = bitwise_cast<int16_t>(bfloat16_concatenated(a, b));
  return _mm512_castsi512_ps(_mm512_permutexvar_epi16(i * 0x10001 + 0x100000, halves));
}

// For two vectors of bfloat16: a0 b0 a1 b1 ... from their lower halves (0) or their upper halves.
PYBP_INLINE Vec<float> bfloat16_interleaved(Vec<float> a, Vec<float> b, int half) {
  const auto picks = (batch_cast<int32_t>(lane_numbers<float>()) + 16 * half) * 0x10001 + 0x200000;
  return _mm512_castsi512_ps(
      _mm512_permutex2var_epi16(bitwise_cast<int16_t>(a), picks, bitwise_cast<int16_t>(b)));
}

// sum plus, in each lane, the dot product of the pairs there.
PYBP_INLINE Vec<float> bfloat16_dot(Vec<float> a, Vec<float> b, Vec<float> sum) {
  __m512 result = sum;
  asm("vdpbf16ps %2, %1, %0" : "+v"(result) : "v"(a.data), "v"(b.data));
  return result;
}
#else
template <class T>
constexpr bool has_bfloat16 = false;
#endif

// ---- Signs and bytes ----

// Whether each lane's sign bit is set.
template <class T>
PYBP_INLINE Mask<T> has_sign(Vec<T> x) {
  if constexpr (std::is_integral_v<T>)
    return x < T(0);
  else
    return batch_bool_cast<T>(bitwise_cast<IntegerLike<T>>(x) < IntegerLike<T>(0));
}

// `magnitude`, negated in the lanes where `sign` has its sign bit set.
template <class T>
PYBP_INLINE Vec<T> with_sign_of(Vec<T> magnitude, Vec<T> sign) {
  if constexpr (std::is_floating_point_v<T>) {
    return magnitude ^ (sign & Vec<T>(T(-0.0)));
  } else {
#if defined(__AVX512BW__)
    return _mm512_mask_sub_epi8(magnitude, _mm512_movepi8_mask(sign), _mm512_setzero_si512(),
                                magnitude);
#elif defined(__AVX2__)
    return _mm256_sign_epi8(magnitude, sign | Vec<T>(1));
#else
    const Vec<T> ones = bitwise_cast(has_sign(sign));
    return (magnitude ^ ones) - ones;
#endif
  }
}

// The smaller of two values that are not negative. On AVX-512, floats compare faster as integers.
template <class T>
PYBP_INLINE Vec<T> least(Vec<T> a, Vec<T> b) {
#if defined(__AVX512F__)
  if constexpr (std::is_floating_point_v<T>) {
    return bitwise_cast<T>(min(bitwise_cast<IntegerLike<T>>(a), bitwise_cast<IntegerLike<T>>(b)));
  }
#endif
  return min(a, b);
}

// The larger of two, likewise.
template <class T>
PYBP_INLINE Vec<T> greatest(Vec<T> a, Vec<T> b) {
#if defined(__AVX512F__)
  if constexpr (std::is_floating_point_v<T>) {
    return bitwise_cast<T>(max(bitwise_cast<IntegerLike<T>>(a), bitwise_cast<IntegerLike<T>>(b)));
  }
#endif
  return max(a, b);
}

// x * factor / 256 to the nearest, for x < 128 and factor <= 256.
PYBP_INLINE Vec<uint8_t> times_fraction(Vec<uint8_t> x, Vec<uint16_t> factor) {
  const Vec<uint16_t> pairs = bitwise_cast<uint16_t>(x), half(128), low(0x00FF);
#if defined(__AVX512BW__)
  // The multiplier is signed, so both sides are negated to leave room for a factor of 256.
  const Vec<uint16_t> even =
      _mm512_mulhrs_epi16(_mm512_maddubs_epi16(x, low), Vec<uint16_t>(0) - (factor << 7));
#else
  const Vec<uint16_t> even = ((pairs & low) * factor + half) >> 8;
#endif
  return bitwise_cast<uint8_t>(even | bitwise_andnot((pairs >> 8) * factor + half, low));
}

// max(p a + q b, 0) / 64 to the nearest, for a and b below 128. `bytes` holds the int8 numbers
// p >= 0 and q <= 0, as p q p q from the low end.
PYBP_INLINE Vec<uint8_t> weighted_difference(Vec<uint8_t> a, Vec<uint8_t> b, uint32_t bytes) {
#if defined(__AVX2__)
#if defined(__AVX512BW__)
#define PYBP_WIDE(name) _mm512_##name
#else
#define PYBP_WIDE(name) _mm256_##name
#endif
  const auto weigh = [=](auto pairs) PYBP_LAMBDA_INLINE {
    return PYBP_WIDE(mulhrs_epi16)(PYBP_WIDE(maddubs_epi16)(pairs, Vec<uint32_t>(bytes)),
                                   Vec<int16_t>(32768 / 64));
  };
  return PYBP_WIDE(packus_epi16)(weigh(PYBP_WIDE(unpacklo_epi8)(a, b)),
                                 weigh(PYBP_WIDE(unpackhi_epi8)(a, b)));
#undef PYBP_WIDE
#else
  const Vec<uint16_t> x = bitwise_cast<uint16_t>(a), y = bitwise_cast<uint16_t>(b), low(0x00FF);
  const Vec<uint16_t> p(bytes & 0xFFU), minus_q(-(bytes >> 8U) & 0xFFU), half(32);
  const Vec<uint16_t> even = ssub((x & low) * p + half, (y & low) * minus_q) >> 6;
  const Vec<uint16_t> odd = ssub((x >> 8) * p + half, (y >> 8) * minus_q) >> 6;
  return bitwise_cast<uint8_t>(even | (odd << 8));
#endif
}

// ---- Parts: the 16-byte pieces of a vector, within which shuffles are cheap ----

template <class T>
constexpr Size part_lanes = 16 / sizeof(T);

// Part k comes from from + k * stride.
template <class T>
PYBP_INLINE Vec<T> load_parts(const T* from, [[maybe_unused]] Size stride) {
#if defined(__AVX2__)
  const auto part = [=](int k) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + k * stride));
  };
#if defined(__AVX512F__)
  auto all = _mm512_inserti32x4(_mm512_castsi128_si512(part(0)), part(1), 1);
  all = _mm512_inserti32x4(_mm512_inserti32x4(all, part(2), 2), part(3), 3);
#else
  const auto all = _mm256_set_m128i(part(1), part(0));
#endif
  return bitwise_cast<T>(Vec<int8_t>(all));
#else
  return load(from);
#endif
}

template <class T>
PYBP_INLINE void store_parts(T* to, [[maybe_unused]] Size stride, Vec<T> value) {
#if defined(__AVX2__)
  const auto put = [=](int k, __m128i part) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + k * stride), part);
  };
  const auto all = bitwise_cast<int8_t>(value);
#if defined(__AVX512F__)
  put(0, _mm512_castsi512_si128(all));
  put(1, _mm512_extracti32x4_epi32(all, 1));
  put(2, _mm512_extracti32x4_epi32(all, 2));
  put(3, _mm512_extracti32x4_epi32(all, 3));
#else
  put(0, _mm256_castsi256_si128(all));
  put(1, _mm256_extracti128_si256(all, 1));
#endif
#else
  store(to, value);
#endif
}

// Within each part, a0 b0 a1 b1 ... from the lower halves (into `low`) and the upper halves.
template <class T>
PYBP_INLINE void interleave_parts(Vec<T> a, Vec<T> b, Vec<T>& low, Vec<T>& high) {
#if defined(__AVX2__)
#if defined(__AVX512F__)
#define PYBP_UNPACK(kind) low = _mm512_unpacklo_##kind(a, b), high = _mm512_unpackhi_##kind(a, b)
#else
#define PYBP_UNPACK(kind) low = _mm256_unpacklo_##kind(a, b), high = _mm256_unpackhi_##kind(a, b)
#endif
  if constexpr (sizeof(T) == 1) PYBP_UNPACK(epi8);
  if constexpr (sizeof(T) == 4) PYBP_UNPACK(ps);
  if constexpr (sizeof(T) == 8) PYBP_UNPACK(pd);
#undef PYBP_UNPACK
#else
  low = zip_lo(a, b);
  high = zip_hi(a, b);
#endif
}

// ---- Floating point ----

// x limited to [low, high]. NaN stays NaN.
template <class T>
PYBP_INLINE Vec<T> clamp(Vec<T> x, T low, T high) {
  // x86 returns the second operand when one is NaN, and xsimd swaps the operands.
  return min(max(x, Vec<T>(low)), Vec<T>(high));
}

// 2 (sqrt(x) + y) within 2 ULP, for x that is zero or a positive normal number. An estimate and a
// step of Newton's method, less its halving, are quicker than the divider.
template <class T>
PYBP_INLINE Vec<T> twice_root_plus(Vec<T> x, T y) {
#if defined(__AVX512F__)
  if constexpr (std::is_same_v<T, float>) {
    const Vec<T> inverse = _mm512_rsqrt14_ps(max(x, Vec<T>(std::numeric_limits<T>::min())));
    const Vec<T> root = x * inverse;
    return fma(root, fnma(root, inverse, Vec<T>(3)), Vec<T>(2 * y));
  }
#endif
  return fma(sqrt(x), Vec<T>(2), Vec<T>(2 * y));
}

// Where `has_look_up`: table[i] * 2^floor(k), for the i in the lowest 5 bits of `index`.
#if defined(__AVX512F__)
template <class T>
constexpr bool has_look_up = std::is_same_v<T, float>;

PYBP_INLINE Vec<float> look_up_scaled(const float (&table)[32], Vec<float> index, Vec<float> k) {
  const auto i = bitwise_cast<int32_t>(index);
  return _mm512_scalef_ps(_mm512_permutex2var_ps(load(table), i, load(table + 16)), k);
}
#else
template <class T>
constexpr bool has_look_up = false;
#endif

// x * 2^k, for whole numbers k that are exponents of normal numbers, or one above.
template <class T>
PYBP_INLINE Vec<T> times_power_of_two(Vec<T> x, Vec<T> k) {
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 4)
    return _mm512_scalef_ps(x, k);
  else
    return _mm512_scalef_pd(x, k);
#else
  // Adding 2^fraction_bits leaves the biased exponent in the lowest bits.
  constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  constexpr T shifter = T(1ULL << fraction_bits) + (std::numeric_limits<T>::max_exponent - 1);
  return x * bitwise_cast<T>(bitwise_cast<IntegerLike<T>>(k + shifter) << fraction_bits);
#endif
}

}  // namespace pybp::PYBP_ISA
