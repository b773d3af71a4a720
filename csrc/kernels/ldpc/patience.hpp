// Asks for interruptions only now and then, as an iteration of a short code takes little longer
// than the question.
#pragma once

#include "kernels/simd.hpp"

namespace pybp::PYBP_ISA {

class Patience {
 public:
  // `work` is roughly the vector operations since the last call.
  template <class Asked>
  bool interrupted(Asked& asked, Size work) {
    unasked_ += work + 100;
    if (unasked_ < 20'000) return false;
    if (asked.interrupted()) return true;
    unasked_ = 0;
    return false;
  }

 private:
  Size unasked_ = 0;
};

}  // namespace pybp::PYBP_ISA
