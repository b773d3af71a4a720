// An optimiser's settings, for networks and for trained decoders.
#pragma once

namespace pybp {

enum class Method { sgd, momentum, nesterov, adam };

struct UpdateRule {
  Method method = Method::sgd;
  double beta1 = 0, beta2 = 0, epsilon = 0;  // beta1 is also the momentum
  double weight_decay = 0;
  double clip_norm = 0, clip_value = 0;  // zero for none

  int moment_count() const { return method == Method::sgd ? 0 : method == Method::adam ? 2 : 1; }
};

}  // namespace pybp
