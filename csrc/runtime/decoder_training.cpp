#include "runtime/decoder_training.hpp"

#include <algorithm>

#include "runtime/dispatch.hpp"
#include "runtime/pacer.hpp"
#include "runtime/rounding.hpp"
#include "runtime/team.hpp"
#include "runtime/thread_pool.hpp"
#include "runtime/workspace.hpp"

namespace pybp {
namespace {

// A thread needs this many vector updates in a step to make up for the step's barriers.
constexpr Size least_work = 30'000;
// Each thread has a tape of its own, and together they stop at this.
constexpr Size most_tape_bytes = Size{4} << 30;

}  // namespace

void train_decoder(const Decoder& decoder, DecoderTraining training) {
  const auto& table = kernels<DecoderTrainingKernels>();
  training.job = decoder.job(Layout::frames, table.lanes, false);
  const Size vectors = ceil_div(training.batch_size, table.lanes);
  const Size work = vectors * training.job.program.message_vectors * training.job.settings.max_iter;
  const Size member_bytes = table.member_bytes(training);
  const Size threads = std::clamp<Size>(
      std::min({vectors, most_shares, work / least_work, most_tape_bytes / member_bytes}), 1,
      thread_limit());
  ClockPacer pacer(threads);
  training.pacer = &pacer;
  const Workspace shared(table.team_bytes(training));
  run_team(threads, [&](Worker& worker) {
    const Workspace own(member_bytes);
    table.run(training, shared.data(), own.data(), worker);
  });
}

}  // namespace pybp
