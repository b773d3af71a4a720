// Applies a decoder's rule to rows of LLRs, a row to a lane.
#include "core/check_node.hpp"

#include "kernels/ldpc/lanes.hpp"
#include "kernels/ldpc/min_sum.hpp"
#include "kernels/ldpc/sum_product.hpp"

namespace pybp::PYBP_ISA {
namespace {

// Replaces each incoming message by the one that leaves on its edge.
template <class T>
struct PlainRow : RowBase<T, any_degree> {
  Vec<T>* messages;

  PYBP_INLINE Vec<T> receive(Size i) const { return messages[i]; }
  PYBP_INLINE Vec<T> recall(Size i) const { return messages[i]; }
  PYBP_INLINE void send(Size i, Vec<T> /*edge*/, Vec<T> message) const { messages[i] = message; }
};

// The probability domain, from LLRs to LLRs. It multiplies in double, where the ratios of all but
// the largest float LLRs fit.
template <class T>
struct ThroughRatios {
  static constexpr T largest_llr = sizeof(T) == 4 ? 80 : Ratios<double>::certain_llr / 2;

  PYBP_INLINE void operator()(const PlainRow<T>& row) const {
    const Size degree = row.degree();
    for (Size i = 0; i < degree; ++i)
      row.messages[i] = exponential(clamp(row.messages[i], -largest_llr, largest_llr));
    auto* const scratch = reinterpret_cast<Vec<double>*>(row.scratch);
    const PlainRow<double> wide{{degree, scratch}, scratch + scratch_per_edge * degree};
    for (Size first = 0; first < lanes<T>; first += lanes<double>) {
      T* const ratios = reinterpret_cast<T*>(row.messages) + first;
      for (Size i = 0; i < degree; ++i)
        wide.messages[i] = Vec<double>::load_unaligned(ratios + i * lanes<T>);
      RatioSumProduct<double>()(wide);
      for (Size i = 0; i < degree; ++i) wide.messages[i].store_unaligned(ratios + i * lanes<T>);
    }
    for (Size i = 0; i < degree; ++i)
      row.messages[i] = clamp(log(row.messages[i]), -largest_llr, largest_llr);
  }
};

template <class CheckRule, class T>
bool update_rows(const CheckRule rule, const T* in, T* out, Size rows, Size degree,
                 void* workspace) {
  const Size padded = round_up(degree, part_lanes<T>);
  auto* const edges = static_cast<Vec<T>*>(workspace);
  auto* const columns = reinterpret_cast<T*>(edges);
  T* const staging = reinterpret_cast<T*>(edges + padded);
  const PlainRow<T> row{{degree, edges + 2 * padded}, edges};
  Mask<T> nan(false);
  for (Size first = 0; first < rows; first += lanes<T>) {
    const Size count = smaller(lanes<T>, rows - first) * degree;
    const T* from = in + first * degree;
    // Transposing reads a little past the last row, so the array's last rows go through a copy.
    if ((rows - first - lanes<T>)*degree < part_lanes<T>) {
      std::memset(staging, 0, padded * sizeof(Vec<T>));
      from = static_cast<T*>(std::memcpy(staging, from, count * sizeof(T)));
    }
    rows_to_lanes(from, degree, degree, all_lanes<T>, columns);
    for (Size i = 0; i < degree; ++i) nan = nan | isnan(edges[i]);
    rule(row);
    lanes_to_rows(columns, degree, all_lanes<T>, staging, padded);
    for (Size done = 0, lane = 0; done < count; done += degree, ++lane) {
      transform(
          out + first * degree + done, degree, [](Vec<T> same) { return same; },
          staging + lane * padded);
    }
  }
  return none(nan);
}

template <class T>
bool update(const RuleSettings& settings, const T* in, T* out, Size rows, Size degree,
            void* workspace) {
  const auto apply = [&](auto rule) { return update_rows(rule, in, out, rows, degree, workspace); };
  switch (settings.rule) {
    case Rule::sum_product:
      return apply(ThroughRatios<T>{});
    case Rule::tanh:
      return apply(LlrSumProduct<TanhTerms<T>>{});
    case Rule::gallager_phi:
      return apply(LlrSumProduct<PhiTerms<T>>{});
    default:
      return with_min_sum(settings, Vec<T>(T(settings.offset)), std::numeric_limits<T>::infinity(),
                          apply);
  }
}

template <class T>
constexpr CheckNodeKernels<T> table{update<T>};

}  // namespace
}  // namespace pybp::PYBP_ISA

PYBP_EXPORT_KERNELS(CheckNodeKernels<float>, table<float>)
PYBP_EXPORT_KERNELS(CheckNodeKernels<double>, table<double>)
