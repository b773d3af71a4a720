#include "runtime/batch_decoding.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/rounding.hpp"
#include "runtime/team.hpp"
#include "runtime/thread_pool.hpp"

namespace pybp {
namespace {

// Vector operations that repay waking a thread: about 100 microseconds.
constexpr double work_per_thread = 75000;

struct Progress {
  alignas(64) std::atomic<Size> next{0};
  alignas(64) std::atomic<bool> found_nan{false};
};

class BatchStream final : public FrameStream {
 public:
  BatchStream(const Decoder& decoder, const FrameBatch& batch, Size claim, Progress& progress,
              Worker& worker)
      : batch_(batch),
        frame_bytes_(decoder.bits_sent() * llr_bytes(batch.type)),
        columns_(decoder.columns()),
        soft_bytes_(columns_ * (decoder.settings().precision == LlrType::float64 ? 8 : 4)),
        claim_(claim),
        progress_(progress),
        worker_(worker) {}

  bool next(ReceivedFrame& frame) override {
    if (at_ == end_) {
      at_ = progress_.next.fetch_add(claim_, std::memory_order_relaxed);
      end_ = at_ + claim_;
    }
    if (at_ >= batch_.frames) return false;
    frame = {at_, batch_.type, static_cast<const char*>(batch_.llr) + at_ * frame_bytes_};
    ++at_;
    return true;
  }

  void finished(const DecodedFrame& frame) override {
    std::memcpy(batch_.codewords + frame.id * columns_, frame.codeword, columns_);
    if (batch_.soft != nullptr) {
      std::memcpy(static_cast<char*>(batch_.soft) + frame.id * soft_bytes_, frame.llr, soft_bytes_);
    }
    gather_message(frame);
    batch_.iterations[frame.id] = frame.iterations;
    batch_.converged[frame.id] = frame.converged;
  }

  void refused(Size /*id*/) override {
    progress_.found_nan = true;
    progress_.next = batch_.frames;
  }

  bool interrupted() override { return progress_.found_nan || worker_.interrupted(); }

  // The output of this claim, and then the input of the next.
  ByteRange upcoming(Size most_bytes) override {
    const auto part = [&](const void* frames, Size frame_bytes, Size first, Size& done) {
      const Size start = std::max(done, first * frame_bytes);
      const Size end = std::min(first + claim_, batch_.frames) * frame_bytes;
      if (start >= end) return ByteRange{};
      done = std::min(start + most_bytes, end);
      return ByteRange{static_cast<const char*>(frames) + start, done - start};
    };
    const ByteRange words = part(batch_.codewords, columns_, end_ - claim_, words_prefetched_);
    if (words.count > 0) return words;
    const ByteRange messages =
        part(batch_.messages.bits, batch_.messages.length, end_ - claim_, messages_prefetched_);
    if (messages.count > 0) return messages;
    return part(batch_.llr, frame_bytes_, progress_.next.load(std::memory_order_relaxed),
                input_prefetched_);
  }

 private:
  void gather_message(const DecodedFrame& frame) const {
    constexpr Size short_run = 16;
    const MessageOutput messages = batch_.messages;
    uint8_t* to = messages.bits + frame.id * messages.length;
    const uint8_t* const end = to + messages.length;
    for (const auto [first, count] : messages.runs) {
      // A copy of fixed size needs no call. Later runs overwrite its excess.
      if (count <= short_run && end - to >= short_run && columns_ - first >= short_run)
        std::memcpy(to, frame.codeword + first, short_run);
      else
        std::memcpy(to, frame.codeword + first, count);
      to += count;
    }
  }

  const FrameBatch& batch_;
  const Size frame_bytes_, columns_, soft_bytes_, claim_;
  Progress& progress_;
  Worker& worker_;
  Size at_ = 0, end_ = 0;
  Size input_prefetched_ = 0, words_prefetched_ = 0, messages_prefetched_ = 0;  // bytes
};

}  // namespace

bool decode_batch(const Decoder& decoder, const FrameBatch& batch) {
  const Size claim = decoder.frames_at_once(ceil_div(batch.frames, thread_limit()));
  const double work = decoder.work_per_frame() * static_cast<double>(batch.frames);
  const auto worthwhile = static_cast<Size>(std::min(work / work_per_thread, 1e6));
  Progress progress;
  run_team(std::min(ceil_div(batch.frames, claim), worthwhile), [&](Worker& worker) {
    BatchStream stream(decoder, batch, claim, progress, worker);
    decoder.run(stream, ceil_div(batch.frames, worker.team_size), batch.soft != nullptr);
  });
  return !progress.found_nan;
}

}  // namespace pybp
