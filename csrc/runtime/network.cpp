#include "runtime/network.hpp"

#include <algorithm>

#include "runtime/dispatch.hpp"
#include "runtime/team.hpp"
#include "runtime/thread_pool.hpp"
#include "runtime/workspace.hpp"

namespace pybp {
namespace {

// A thread must have enough to do between two barriers to make up for the data that it exchanges.
template <class T>
Size useful_threads(const NetworkJob<T>& job) {
  constexpr Size least_work = Size{1} << 20, least_rows = 8;
  const Size rows = job.task == Task::train      ? job.training.batch_size
                    : job.task == Task::evaluate ? std::min<Size>(job.samples.count, 512)
                                                 : job.samples.count;
  const Size by_work = std::min(rows, least_work) * job.architecture.parameter_count / least_work;
  return std::clamp<Size>(std::min(by_work, rows / least_rows), 1, thread_limit());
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
  const auto& table = kernels<NetworkKernels<T>>();
  if (job.training.bfloat16) job.training.bfloat16 = table.has_bfloat16 && processor_has_bfloat16();
  job.threads = useful_threads(job);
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
