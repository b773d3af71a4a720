#include "core/channel.hpp"

#include "kernels/exponential.hpp"
#include "kernels/gaussian.hpp"

namespace pybp::PYBP_ISA {
namespace {

using Floats = Vec<float>;
constexpr Size width = lanes<float>;

// A frame passes in stretches of this many axes, which stay in the first-level cache. A BPSK symbol
// has one axis, and the others two.
constexpr Size stretch = 1024;

// llr[i] = received(i, sign), a vector at a time; `sign` is the sign bit where a 1 was sent.
template <class Received>
PYBP_INLINE void each_bit(const uint8_t* bits, Size count, float* llr, Received received) {
  const auto sign = [](const uint8_t* from) {
    return bitwise_cast<float>(load_widened(from) << 31);
  };
  Size i = 0;
  for (; i + width <= count; i += width) store(llr + i, received(i, sign(bits + i)));
  if (i < count) {
    uint8_t rest[lanes<uint8_t>];
    store(rest, load_first(bits + i, count - i));
    store_first(llr + i, received(i, sign(rest)), count - i);
  }
}

void transmit_binary(const Channel& channel, uint64_t frame, const uint8_t* bits, Size n,
                     float* llr) {
  const Floats magnitude(channel.magnitude);
  const Vec<int32_t> last_hit(channel.last_hit);
  const bool erases = channel.kind == ChannelKind::erasure;
  alignas(64) uint32_t draws[stretch];
  for (Size begin = 0; begin < n; begin += stretch) {
    const Size count = smaller(n - begin, stretch);
    random_bits({channel.key, frame, Purpose::noise}, begin / random_block,
                ceil_div(count, random_block), draws);
    each_bit(bits + begin, count, llr + begin, [&](Size i, Floats sign) PYBP_LAMBDA_INLINE {
      const auto hit = bitwise_cast<int32_t>(load(draws + i) >> 1) <= last_hit;
      const Floats clean = magnitude ^ sign;
      return select(batch_bool_cast<float>(hit), erases ? Floats(0) : -clean, clean);
    });
  }
}

// What befalls a stretch of axes: y = gain * level + sigma * noise, for a gain that is known.
struct Disturbance {
  alignas(64) float noise[stretch], gain[stretch];
  const bool fades;

  Disturbance(const Channel& channel, uint64_t frame, Size begin, Size count)
      : fades(channel.kind == ChannelKind::rayleigh) {
    gaussians({channel.key, frame, Purpose::noise}, begin / random_block,
              ceil_div(count, random_block), noise);
    if (!fades) return;
    const RandomStream stream{channel.key, frame, Purpose::fading};
    if (channel.bits_per_symbol == 1) {
      draw_gains(stream, begin, count, gain);
      return;
    }
    alignas(64) float symbol_gain[stretch / 2];
    draw_gains(stream, begin / 2, ceil_div(count, 2), symbol_gain);
    for (Size i = 0; i < count; i += 2 * width) {
      const Floats both = load(symbol_gain + i / 2);
      store(gain + i, interleave_low(both, both));
      store(gain + i + width, interleave_high(both, both));
    }
  }

  static void draw_gains(const RandomStream& stream, Size begin, Size count, float* out) {
    random_pairs(stream, begin / random_block, ceil_div(count, random_block), out,
                 [](Floats& x, Floats& y) PYBP_LAMBDA_INLINE {
                   // Each word goes to one gain alone, which keeps the gains independent.
                   x = sqrt(random_exponential(bitwise_cast<uint32_t>(x), Words(0x100)));
                   y = sqrt(random_exponential(bitwise_cast<uint32_t>(y), Words(0x100)));
                 });
  }
};

// BPSK and QPSK, with one bit on each axis.
void transmit_antipodal(const Channel& channel, uint64_t frame, const uint8_t* bits, Size n,
                        float* llr) {
  const Floats spread(2 / channel.sigma), mean(2 / (channel.sigma * channel.sigma));
  for (Size begin = 0; begin < n; begin += stretch) {
    const Size count = smaller(n - begin, stretch);
    const Disturbance path(channel, frame, begin, count);
    each_bit(bits + begin, count, llr + begin, [&](Size i, Floats sign) PYBP_LAMBDA_INLINE {
      if (!path.fades) return fma(load(path.noise + i), spread, mean ^ sign);
      const Floats gain = load(path.gain + i);
      return gain * fma(load(path.noise + i), spread, (mean ^ sign) * gain);
    });
  }
}

// The Gray mapping of TS 38.211, section 5.1, for the `depth` bits of an axis.
template <int depth, class Bit>
PYBP_INLINE constexpr int gray_level(Bit bit) {
  int level = 0;
  PYBP_UNROLL
  for (int j = depth - 1; j >= 0; --j) {
    level = (1 << (depth - 1 - j)) - level;
    level = bit(j) != 0 ? -level : level;
  }
  return level;
}

// The LLRs of an axis, whose level x has the log-likelihood x * (slope - x * curve).
template <int depth>
PYBP_INLINE void demap(Floats slope, Floats curve, Floats (&llr)[depth]) {
  constexpr int labels = 1 << depth;
  Floats score[labels], weight[labels];
  PYBP_UNROLL
  for (int label = 0; label < labels; ++label) {
    const Floats x(gray_level<depth>([label](int j) { return label >> j & 1; }));
    score[label] = x * fnma(x, curve, slope);
  }
  Floats best = score[0];
  PYBP_UNROLL
  for (const Floats& other : score) best = max(best, other);
  PYBP_UNROLL
  for (int label = 0; label < labels; ++label) {
    weight[label] = exponential(max(score[label] - best, Floats(-80)));
  }
  // Each bit, from the last, splits the labels in halves, which then merge for the next.
  PYBP_UNROLL
  for (int j = depth - 1; j >= 0; --j) {
    const int half = 1 << j;
    Floats peak[2] = {score[0], score[half]}, sum[2] = {weight[0], weight[half]};
    PYBP_UNROLL
    for (int label = 0; label < half; ++label) {
      if (label > 0) {
        peak[0] = max(peak[0], score[label]), peak[1] = max(peak[1], score[half + label]);
        sum[0] += weight[label], sum[1] += weight[half + label];
      }
      score[label] = max(score[label], score[half + label]);
      weight[label] += weight[half + label];
    }
    // Where a sum nears underflow, its largest term stands for it.
    const Floats gap = peak[0] - peak[1];
    llr[j] = select(abs(gap) > Floats(60), gap, plain_logarithm(sum[0] / sum[1]));
  }
}

// Square QAM. A symbol's bits go to its two axes in turn.
template <int depth>
void transmit_qam(const Channel& channel, uint64_t frame, const uint8_t* bits, Size n, float* llr) {
  const Floats sigma(channel.sigma), precision(1 / (channel.sigma * channel.sigma));
  for (Size begin = 0; begin < n; begin += depth * stretch) {
    const Size count = smaller(n - begin, depth * stretch);
    const Size symbols = ceil_div(count, 2 * depth), axes = round_up(2 * symbols, width);
    alignas(64) uint8_t sent[depth * stretch];
    std::memcpy(sent, bits + begin, count);
    // The frame starts over to fill its last symbol.
    for (Size i = count; i < depth * axes; ++i) sent[i] = bits[(begin + i) % n];

    // Plane j has bit j of every axis, and then its LLR.
    alignas(64) uint8_t bit_planes[depth][stretch];
    alignas(64) float llr_planes[depth][stretch];
    for (Size pair = 0; pair < axes / 2; ++pair) {
      PYBP_UNROLL
      for (int j = 0; j < depth; ++j) {
        std::memcpy(&bit_planes[j][2 * pair], &sent[2 * (depth * pair + j)], 2);
      }
    }
    alignas(64) float levels[stretch];
    for (Size i = 0; i < axes; ++i) {
      levels[i] = gray_level<depth>([&](int j) { return bit_planes[j][i]; });
    }

    const Disturbance path(channel, frame, begin / depth, axes);
    for (Size i = 0; i < axes; i += width) {
      const Floats gain = path.fades ? load(path.gain + i) : Floats(1);
      const Floats y = fma(load(path.noise + i), sigma, gain * load(levels + i));
      Floats result[depth];
      demap(gain * precision * y, gain * precision * gain * 0.5F, result);
      PYBP_UNROLL
      for (int j = 0; j < depth; ++j) store(llr_planes[j] + i, result[j]);
    }

    const Size whole = count / (2 * depth);
    for (Size pair = 0; pair < whole; ++pair) {
      PYBP_UNROLL
      for (int j = 0; j < depth; ++j) {
        std::memcpy(llr + begin + 2 * (depth * pair + j), &llr_planes[j][2 * pair], 8);
      }
    }
    for (Size i = 0; i < count % (2 * depth); ++i) {
      llr[begin + 2 * depth * whole + i] = llr_planes[i / 2][2 * whole + i % 2];
    }
  }
}

void transmit(const Channel& channel, uint64_t frame, const uint8_t* bits, Size n, float* llr) {
  constexpr decltype(&transmit) by_depth[] = {transmit_antipodal, transmit_antipodal,
                                              transmit_qam<2>, transmit_qam<3>, transmit_qam<4>};
  const bool binary =
      channel.kind == ChannelKind::symmetric || channel.kind == ChannelKind::erasure;
  (binary ? transmit_binary : by_depth[channel.bits_per_symbol / 2])(channel, frame, bits, n, llr);
}

constexpr ChannelKernels table{transmit};

}  // namespace
}  // namespace pybp::PYBP_ISA

PYBP_EXPORT_KERNELS(ChannelKernels, table)
