// Part of simd.hpp. xsimd 14.1 picks each NEON instruction from a table of function pointers, and
// GCC leaves those as calls. These overloads, declared before xsimd's own, are a better match.
#pragma once

#include <arm_neon.h>

#include <type_traits>

namespace xsimd {

template <class T, class A>
class batch;
template <class T, class A>
class batch_bool;
struct neon64;

namespace kernel {

// xsimd has direct versions for the types that these leave out.
template <class... T>
using unless_double = std::enable_if_t<(!std::is_same_v<T, double> && ...), int>;
template <class T>
using if_narrow = std::enable_if_t<sizeof(T) <= 4, int>;

#define PYBP_OVERLOAD(condition, Result)        \
  template <class A, class T, condition<T> = 0> \
  inline __attribute__((always_inline)) Result<T, A>
#define PYBP_AS(Result, value) reinterpret_cast<typename Result<T, A>::register_type>(value)
#define PYBP_BITS(x) reinterpret_cast<uint32x4_t>((x).data)
#define PYBP_BINARY(condition, Result, name, Operand, value)                     \
  PYBP_OVERLOAD(condition, Result)                                               \
  name(const Operand<T, A>& a, const Operand<T, A>& b, const neon64&) noexcept { \
    return PYBP_AS(Result, value);                                               \
  }
#define PYBP_BITWISE(Batch)                                                                       \
  PYBP_BINARY(unless_double, Batch, bitwise_and, Batch, PYBP_BITS(a) & PYBP_BITS(b))              \
  PYBP_BINARY(unless_double, Batch, bitwise_or, Batch, PYBP_BITS(a) | PYBP_BITS(b))               \
  PYBP_BINARY(unless_double, Batch, bitwise_xor, Batch, PYBP_BITS(a) ^ PYBP_BITS(b))              \
  PYBP_BINARY(unless_double, Batch, bitwise_andnot, Batch, PYBP_BITS(a) & ~PYBP_BITS(b))          \
  PYBP_OVERLOAD(unless_double, Batch) bitwise_not(const Batch<T, A>& a, const neon64&) noexcept { \
    return PYBP_AS(Batch, ~PYBP_BITS(a));                                                         \
  }

PYBP_BITWISE(batch)
PYBP_BITWISE(batch_bool)
PYBP_BINARY(unless_double, batch, add, batch, a.data + b.data)
PYBP_BINARY(unless_double, batch, sub, batch, a.data - b.data)
PYBP_BINARY(if_narrow, batch, mul, batch, (a.data * b.data))
PYBP_BINARY(if_narrow, batch_bool, eq, batch, a.data == b.data)
PYBP_BINARY(if_narrow, batch_bool, lt, batch, a.data < b.data)
PYBP_BINARY(if_narrow, batch_bool, le, batch, a.data <= b.data)
PYBP_BINARY(if_narrow, batch_bool, gt, batch, a.data > b.data)
PYBP_BINARY(if_narrow, batch_bool, ge, batch, a.data >= b.data)
PYBP_BINARY(if_narrow, batch, min, batch, b.data < a.data ? b.data : a.data)
PYBP_BINARY(if_narrow, batch, max, batch, b.data > a.data ? b.data : a.data)

PYBP_OVERLOAD(if_narrow, batch)
select(const batch_bool<T, A>& mask, const batch<T, A>& a, const batch<T, A>& b,
       const neon64&) noexcept {
  return PYBP_AS(batch, vbslq_u32(PYBP_BITS(mask), PYBP_BITS(a), PYBP_BITS(b)));
}

template <class A, class T, class To, unless_double<T, To> = 0>
inline __attribute__((always_inline)) batch<To, A> bitwise_cast(const batch<T, A>& a,
                                                                const batch<To, A>&,
                                                                const neon64&) noexcept {
  return reinterpret_cast<typename batch<To, A>::register_type>(a.data);
}

// The rest are single instructions for one type each.
#define PYBP_DIRECT(T, name, parameters, value)                                \
  template <class A>                                                           \
  inline __attribute__((always_inline)) batch<T, A> name parameters noexcept { \
    return value;                                                              \
  }
#define PYBP_DIRECT_1(T, name, intrinsic) \
  PYBP_DIRECT(T, name, (const batch<T, A>& a, const neon64&), intrinsic(a.data))
#define PYBP_DIRECT_2(T, name, intrinsic)                                           \
  PYBP_DIRECT(T, name, (const batch<T, A>& a, const batch<T, A>& b, const neon64&), \
              intrinsic(a.data, b.data))
#define PYBP_DIRECT_CAST(T, From, intrinsic)                                                 \
  PYBP_DIRECT(T, bitwise_cast, (const batch<From, A>& a, const batch<T, A>&, const neon64&), \
              intrinsic(a.data))

PYBP_DIRECT_1(int8_t, abs, vabsq_s8)
PYBP_DIRECT_1(float, abs, vabsq_f32)
PYBP_DIRECT_2(float, min, vminq_f32)
PYBP_DIRECT_2(float, max, vmaxq_f32)
PYBP_DIRECT_2(int8_t, sadd, vqaddq_s8)
PYBP_DIRECT_2(uint8_t, sadd, vqaddq_u8)
PYBP_DIRECT_2(int8_t, ssub, vqsubq_s8)
PYBP_DIRECT_2(uint8_t, ssub, vqsubq_u8)
PYBP_DIRECT_CAST(double, int64_t, vreinterpretq_f64_s64)
PYBP_DIRECT_CAST(double, uint64_t, vreinterpretq_f64_u64)
PYBP_DIRECT_CAST(int64_t, double, vreinterpretq_s64_f64)
PYBP_DIRECT_CAST(uint64_t, double, vreinterpretq_u64_f64)

}  // namespace kernel
}  // namespace xsimd
