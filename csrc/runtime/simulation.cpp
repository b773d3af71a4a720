#include "runtime/simulation.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <stdexcept>
#include <vector>

#include "core/frame_stream.hpp"
#include "core/simulation.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/rounding.hpp"
#include "runtime/team.hpp"
#include "runtime/workspace.hpp"

namespace pybp {
namespace {

using Clock = std::chrono::steady_clock;

// What the threads share. They take frames a group at a time, and finish all that they take.
class Supply {
 public:
  explicit Supply(const SimulationBatch& work)
      : batch(work),
        // The encoder does 64 frames for the price of one, but long ones share out better in fewer.
        group_size(work.encoder.n <= 8192 ? 64 : 16),
        first_column(work.message_positions[0]),
        is_message(work.message_positions[work.encoder.k - 1] - first_column + 1),
        skipped_(static_cast<Size>(work.first % group_size)) {
    for (Size i = 0; i < work.encoder.k; ++i) {
      is_message[work.message_positions[i] - first_column] = 1;
    }
  }

  // The next frames, as places in the batch; none if the batch is over.
  std::pair<Size, Size> take() {
    if (groups_ > 0 && (errors_ >= batch.error_limit || elapsed() >= batch.seconds)) return {};
    const Size group = groups_++;
    return {group_start(group), group_start(group + 1)};
  }

  void count_error() { ++errors_; }
  Size taken() const { return group_start(groups_); }
  Size span() const { return static_cast<Size>(is_message.size()); }

  const SimulationBatch& batch;
  const Size group_size;
  // The message lies in a span of H's columns.
  const Size first_column;
  std::vector<uint8_t> is_message;

 private:
  Size group_start(Size group) const {
    return std::clamp<Size>(group * group_size - skipped_, 0, batch.frames);
  }
  double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  const Size skipped_;
  const Clock::time_point start_ = Clock::now();
  alignas(64) std::atomic<Size> groups_{0};
  std::atomic<Size> errors_{0};
};

// One thread's frames. A frame's id is its place in `pending_`.
class SimulatedFrames final : public FrameStream {
 public:
  SimulatedFrames(Supply& supply, Worker& worker)
      : supply_(supply),
        batch_(supply.batch),
        worker_(worker),
        n_(batch_.encoder.n),
        span_(supply.span()),
        llr_bytes_((n_ + 15) / 16 * 64),
        memory_(llr_bytes_ + batch_.encoder.slots * 8 + supply.group_size * (n_ + span_)),
        slots_(memory_.data<uint64_t>() + llr_bytes_ / 8),
        words_(reinterpret_cast<uint8_t*>(slots_ + batch_.encoder.slots)),
        messages_(words_ + supply.group_size * n_) {
    if (!batch_.random_messages) std::fill_n(words_, supply.group_size * (n_ + span_), 0);
  }

  bool next(ReceivedFrame& frame) override {
    if (next_ == end_ && !start_group()) return false;
    if (free_.empty()) {
      free_.push_back(static_cast<Size>(pending_.size()));
      pending_.push_back({0, std::vector<uint8_t>(span_)});
    }
    frame = {free_.back(), LlrType::float32, memory_.data<float>()};
    free_.pop_back();
    // A slow frame outlasts its group, so it keeps its own copy of the message.
    const Size row = next_ - begin_;
    pending_[frame.id].place = next_;
    std::copy_n(messages_ + row * span_, span_, pending_[frame.id].message.data());
    channels_.transmit(batch_.channel, batch_.first + next_, words_ + row * n_, n_,
                       memory_.data<float>());
    ++next_;
    return true;
  }

  void finished(const DecodedFrame& frame) override {
    const Pending& sent = pending_[frame.id];
    const Size errors =
        ends_.count_differences(frame.codeword + supply_.first_column, sent.message.data(),
                                supply_.is_message.data(), span_);
    batch_.bit_errors[sent.place] = static_cast<int32_t>(errors);
    batch_.iterations[sent.place] = frame.iterations;
    batch_.converged[sent.place] = frame.converged ? 1 : 0;
    if (errors > 0) supply_.count_error();
    free_.push_back(frame.id);
  }

  void refused(Size /*id*/) override { throw std::logic_error("a channel gave a NaN LLR"); }
  ByteRange upcoming(Size /*most_bytes*/) override { return {}; }

  bool interrupted() override { return worker_.interrupted(); }

 private:
  struct Pending {
    Size place;
    std::vector<uint8_t> message;
  };

  bool start_group() {
    if (worker_.interrupted()) return false;
    std::tie(begin_, end_) = supply_.take();
    next_ = begin_;
    if (begin_ == end_) return false;
    if (batch_.random_messages) {
      const EncoderProgram& program = batch_.encoder;
      ends_.draw_messages(batch_.channel.key, batch_.first + begin_, program.k,
                          slots_ + program.message_slot);
      encoder_.encode_slots(program, slots_);
      encoder_.slots_to_rows(slots_ + program.sent_slot, n_, words_, end_ - begin_);
      encoder_.slots_to_rows(slots_ + supply_.first_column, span_, messages_, end_ - begin_);
    }
    return true;
  }

  Supply& supply_;
  const SimulationBatch& batch_;
  Worker& worker_;
  const EncoderKernels& encoder_ = kernels<EncoderKernels>();
  const ChannelKernels& channels_ = kernels<ChannelKernels>();
  const SimulationKernels& ends_ = kernels<SimulationKernels>();

  const Size n_, span_, llr_bytes_;
  // One frame's LLRs, then the encoder's slots, then the group's words and messages.
  const Workspace memory_;
  uint64_t* const slots_;
  uint8_t* const words_;
  uint8_t* const messages_;
  Size begin_ = 0, next_ = 0, end_ = 0;
  std::vector<Pending> pending_;
  std::vector<Size> free_;
};

}  // namespace

Size simulate(const Decoder& decoder, const SimulationBatch& batch, Size threads) {
  Supply supply(batch);
  const Size groups = ceil_div(batch.frames, supply.group_size);
  run_team(std::min(threads, groups), [&](Worker& worker) {
    SimulatedFrames frames(supply, worker);
    decoder.run(frames, ceil_div(batch.frames, worker.team_size), false);
  });
  return supply.taken();
}

}  // namespace pybp
