#include "runtime/dispatch.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>

namespace pybp {
namespace {

std::atomic<Isa> active{Isa::baseline};

}  // namespace

std::vector<Isa> available_isas() {
  std::vector<Isa> isas;
#ifdef PYBP_HAS_BASELINE
  isas.push_back(Isa::baseline);
#endif
#ifdef PYBP_HAS_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    isas.push_back(Isa::avx2);
  }
#endif
#ifdef PYBP_HAS_AVX512
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd")) {
    isas.push_back(Isa::avx512);
  }
#endif
  return isas;
}

Isa active_isa() { return active.load(std::memory_order_relaxed); }

Isa isa_for_narrow_work() {
  const Isa isa = active_isa();
#if defined(PYBP_HAS_AVX2) && defined(PYBP_HAS_AVX512)
  if (isa == Isa::avx512 && __builtin_cpu_is("amdfam19h")) return Isa::avx2;  // Zen 4
#endif
  return isa;
}

void set_active_isa(Isa isa) {
  const std::vector<Isa> isas = available_isas();
  if (std::find(isas.begin(), isas.end(), isa) == isas.end()) {
    throw std::invalid_argument("this instruction set is not available");
  }
  active.store(isa, std::memory_order_relaxed);
}

}  // namespace pybp
