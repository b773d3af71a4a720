// Applies a decoder's rule to rows of LLRs, a row to a lane.
#include "core/check_node.hpp"

#include "kernels/ldpc/lanes.hpp"
#include "kernels/ldpc/min_sum.hpp"
#include "kernels/ldpc/sum_product.hpp"

namespace pybp::PYBP_ISA {
namespace {

// With no posteriors to hold, ratios can use nearly the whole range of the type.
template <class T>
constexpr T largest_llr = PhiTerms<T>::highest;

// Replaces each LLR by the message that leaves on its edge.
template <class Form, class T = typename Form::Element>
struct LlrRow : RowBase<T, any_degree> {
  static constexpr bool ratios = Form::neutral == 1;
  Vec<T>* llrs;

  PYBP_INLINE Vec<T> received(int i) const { return llrs[i]; }

  PYBP_INLINE auto receive(int i) const {
    if constexpr (ratios)
      return Form::without(exponential(clamp(llrs[i], -largest_llr<T>, largest_llr<T>)), Vec<T>(1));
    else
      return llrs[i];
  }

  template <class Message>
  PYBP_INLINE void send(int i, Message message) const {
    if constexpr (ratios)
      llrs[i] = log(message.zero / message.one);
    else
      llrs[i] = message;
  }
};

template <class CheckRule, class T>
bool update_rows(const CheckRule rule, const T* in, T* out, Size rows, Size degree,
                 void* workspace) {
  const Size padded = round_up(degree, part_lanes<T>);
  auto* const edges = static_cast<Vec<T>*>(workspace);
  auto* const columns = reinterpret_cast<T*>(edges);
  T* const staging = reinterpret_cast<T*>(edges + padded);
  const LlrRow<typename CheckRule::Form> row{{static_cast<int>(degree), edges + 2 * padded}, edges};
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
      return apply(SumProduct<ProbabilityTerms<T>>{{PhiTerms<T>::lowest / 2}});
    case Rule::tanh:
      return apply(SumProduct<TanhTerms<T>>{});
    case Rule::gallager_phi:
      return apply(SumProduct<PhiTerms<T>>{});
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
