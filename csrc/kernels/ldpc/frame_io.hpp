// Converts between a stream's frames and rows of posteriors, one for each of the decoder's columns.
#pragma once

#include "kernels/exponential.hpp"
#include "kernels/ldpc/beliefs.hpp"
#include "kernels/ldpc/column_map.hpp"
#include "kernels/ldpc/decisions.hpp"
#include "kernels/ldpc/decoder_memory.hpp"
#include "kernels/ldpc/patience.hpp"
#include "kernels/ldpc/quantize.hpp"

namespace pybp::PYBP_ISA {

// An int8 LLR of q means q / 4.
constexpr float int8_steps_per_unit = 4;

template <class T>
class FrameIo {
  using Real = typename DecoderMemory<T>::Real;
  static constexpr bool integer = std::is_integral_v<T>;

 public:
  const Decisions<T> decisions;

  FrameIo(const DecodeJob& job, DecoderMemory<T>& memory, FrameStream& stream)
      : decisions{T(job.settings.rule.rule == Rule::sum_product)},
        job_(job),
        memory_(memory),
        stream_(stream),
        ratios_(job.settings.rule.rule == Rule::sum_product) {}

  // Puts the stream's next sound frame into the lane's row, or returns false.
  bool read(Size lane, Size& id) {
    for (ReceivedFrame frame; stream_.next(frame); stream_.refused(frame.id)) {
      id = frame.id;
      if (convert(frame, lane)) return true;
    }
    return false;
  }

  // Hands the stream a frame. Its decisions are in the memory's bits, and for soft output its
  // posteriors are in the lane's row.
  void write(Size lane, Size id, int iterations, bool converged) {
    const auto* const bits = reinterpret_cast<const int8_t*>(memory_.bits);
    const Real* llr = job_.soft ? in_order_of_h(soft_output(lane), memory_.spare_reals) : nullptr;
    stream_.finished({id,
                      reinterpret_cast<const uint8_t*>(
                          in_order_of_h(bits, reinterpret_cast<int8_t*>(memory_.spare_bits))),
                      llr, iterations, converged});
  }

  // To be called before each iteration. Returns false if the stream is interrupted.
  bool begin_iteration(Size iteration) {
    const Program& program = job_.program;
    memory_.iteration = iteration;
    memory_.upcoming = stream_.upcoming(prefetched_per_row * program.row_vectors);
    return !patience_.interrupted(stream_, program.message_vectors + program.home_count / lanes<T>);
  }

  T* row(Size lane) const { return memory_.rows + lane * memory_.row_stride; }

 private:
  bool convert(const ReceivedFrame& frame, Size lane) {
    const ColumnMap& map = job_.map;
    T* const out = row(lane);
    if constexpr (integer) {
      if (frame.type == LlrType::int8) {
        const T* const llrs = to_columns(map, static_cast<const T*>(frame.llr), out);
        transform(out, map.columns, [](Vec<T> q) { return max(q, Vec<T>(-127)); }, llrs);
        set_scale(lane, int8_steps_per_unit);
        return true;
      }
    }
    const Real* const llrs = to_columns(map, as_reals(frame), memory_.reals);
    if constexpr (integer) {
      set_scale(lane,
                frame_scale(job_.settings, median_magnitude(llrs, map.columns, memory_.bits)));
      auto* const whole = reinterpret_cast<int32_t*>(memory_.reals);
      return quantize(llrs, map.columns, memory_.scales[lane], whole, out);
    } else {
      set_scale(lane, 1);
      Mask<T> nan(false);
      const bool ratios = ratios_;
      transform(
          out, map.columns,
          [&](Vec<T> llr) PYBP_LAMBDA_INLINE {
            nan = nan | isnan(llr);
            if (ratios)
              return exponential(clamp(llr, -Ratios<T>::certain_llr, Ratios<T>::certain_llr));
            // Adding zero turns -0 into 0, which decides for the bit 0.
            return clamp(llr, -Llrs<T>::certain, Llrs<T>::certain) + T(0);
          },
          llrs);
      return none(nan);
    }
  }

  const Real* as_reals(const ReceivedFrame& frame) const {
    Real* __restrict const out = memory_.spare_reals;
    const Size count = job_.map.bits_sent;
    if (frame.type == LlrType::int8) {
      const auto* in = static_cast<const int8_t*>(frame.llr);
      for (Size i = 0; i < count; ++i)
        out[i] = Real(larger<int>(in[i], -127)) / int8_steps_per_unit;
    } else if ((frame.type == LlrType::float64) != std::is_same_v<Real, double>) {
      const auto* in =
          static_cast<const std::conditional_t<sizeof(Real) == 4, double, float>*>(frame.llr);
      for (Size i = 0; i < count; ++i) out[i] = Real(in[i]);
    } else {
      return static_cast<const Real*>(frame.llr);
    }
    return out;
  }

  void set_scale(Size lane, float scale) {
    memory_.scales[lane] = scale;
    const Real offset = Real(job_.settings.rule.offset) * scale;
    memory_.offsets[lane] = integer ? T(smaller<Real>(__builtin_rint(offset), 127)) : T(offset);
  }

  const Real* soft_output(Size lane) const {
    const T* const posteriors = row(lane);
    Real* __restrict const out = memory_.reals;
    const Size columns = job_.map.columns;
    if constexpr (integer) {
      const float scale = memory_.scales[lane];
      for (Size i = 0; i < columns; ++i) out[i] = float(posteriors[i]) / scale;
    } else {
      if (!ratios_) return posteriors;
      transform(out, columns, [](Vec<T> ratio) { return log(ratio); }, posteriors);
    }
    return out;
  }

  template <class Item>
  const Item* in_order_of_h(const Item* items, Item* spare) const {
    if (job_.map.reordering.count == 0) return items;
    copy_runs(job_.map.reordering, items, spare);
    return spare;
  }

  const DecodeJob& job_;
  DecoderMemory<T>& memory_;
  FrameStream& stream_;
  bool ratios_;
  Patience patience_;
};

}  // namespace pybp::PYBP_ISA
