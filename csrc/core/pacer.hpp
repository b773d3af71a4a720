// How a training kernel learns whether threads pay.
#pragma once

#include "core/kernel_table.hpp"

namespace pybp {

// Decides, before each batch of a training job, whether the whole team takes part.
class Pacer {
 public:
  virtual bool use_team(Size rows) = 0;

 protected:
  ~Pacer() = default;
};

}  // namespace pybp
