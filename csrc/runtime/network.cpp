#include "runtime/network.hpp"

#include <algorithm>
#include <array>

#include "runtime/dispatch.hpp"
#include "runtime/pacer.hpp"
#include "runtime/rounding.hpp"
#include "runtime/team.hpp"
#include "runtime/thread_pool.hpp"
#include "runtime/workspace.hpp"

namespace pybp {
namespace {

// A thread must have enough to do between two barriers to make up for the data that it exchanges.
template <class T>
Size useful_threads(const NetworkJob<T>& job) {
  // One document has sentences enough to fill a product's tiles.
  const Size least_rows = job.architecture.depth() == 2 ? 1 : 8;
  const Size work = std::min(job.work_per_sample(), Size{1} << 32);
  // Training can afford to be bold, as its pacer corrects a bad guess.
  const Size least_work = job.task == Task::train ? 1'000'000 : 8'000'000;
  const Size rows = job.task == Task::train      ? job.training.batch_size
                    : job.task == Task::evaluate ? std::min<Size>(job.samples.count, 512)
                                                 : job.samples.count;
  const Size by_work = std::min(rows, least_work) * work / least_work;
  return std::clamp<Size>(std::min(by_work, rows / least_rows), 1, thread_limit());
}

// Each calling thread remembers what it found out about its latest kind of job.
template <class T>
ClockPacer& pacer_for(const NetworkJob<T>& job) {
  thread_local std::array<Size, 4> known{};
  thread_local ClockPacer pacer;
  const std::array<Size, 4> kind{job.work_per_sample(), job.training.batch_size,
                                 job.training.bfloat16, job.threads};
  if (kind != known) pacer = ClockPacer(job.threads);
  known = kind;
  return pacer;
}

// Learning online is bound by its stores, which cover the padding too.
template <class T>
Isa isa_for(const NetworkJob<T>& job) {
  if (!job.learns_online()) return active_isa();
  const auto stored = [&](Size vector_bytes) {
    const LayerSpec* const layers = job.architecture.layers;
    Size bytes = 0;
    for (Size i = 1; i < job.architecture.layer_count; ++i) {
      const WeightShape shape(layers[i - 1], layers[i]);
      bytes += shape.rows() * round_up(shape.outputs * Size{sizeof(T)}, vector_bytes);
    }
    return bytes;
  };
  return 5 * stored(32) <= 4 * stored(64) ? isa_for_narrow_work() : active_isa();
}

bool processor_has_bfloat16() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

}  // namespace

bool bfloat16_available() {
  return kernels<NetworkKernels<float>>().has_bfloat16 && processor_has_bfloat16();
}

template <class T>
Outcome run_network_job(NetworkJob<T>& job) {
  const auto& table = kernels<NetworkKernels<T>>(isa_for(job));
  if (job.training.bfloat16) job.training.bfloat16 = table.has_bfloat16 && processor_has_bfloat16();
  job.threads = useful_threads(job);
  if (job.task == Task::train && job.threads > 1) {
    ClockPacer& pacer = pacer_for(job);
    job.pacer = &pacer;
    if (!pacer.start_job(job.samples.count * job.training.epochs)) job.threads = 1;
  }
  const Workspace workspace(table.lay_out(job, nullptr));
  table.lay_out(job, workspace.data());
  Outcome outcome;
  const auto run = [&](Worker& worker) { table.run(workspace.data(), worker, outcome); };
  run_team(job.threads, std::cref(run));
  return outcome;
}

template Outcome run_network_job(NetworkJob<float>&);
template Outcome run_network_job(NetworkJob<double>&);

}  // namespace pybp
