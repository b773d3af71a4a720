// The one matrix product behind the forward pass, the backward pass and the weight gradients.
#pragma once

#include "kernels/nn/lookahead.hpp"
#include "kernels/nn/matrix.hpp"

namespace pybp::PYBP_ISA {

// Steps cheap enough to take while the result is still in registers.
enum class Finish { none, relu, relu_backward };

// c = finish(start + a b), for one panel of b and c.
//
// Each element adds up its terms in order, so a result does not depend on how rows, panels or depth
// are split between calls or threads.
template <class T>
struct Product {
  Size rows, depth, width;
  Rows<T> a;
  Matrix<T> b, c;
  Matrix<T> start = {};          // null for zeros; with a stride of zero, a bias
  bool transposed = false;       // `a` has a row for each step of the depth, in place of a column
  Finish finish = Finish::none;  // not if transposed
  Matrix<T> relu_outputs = {};   // for relu_backward
  bool bfloat16 = false;         // the elements of a and b are pairs: see bfloat16.hpp
  Lookahead* lookahead = nullptr;
};

template <class T>
void multiply(const Product<T>& product);

}  // namespace pybp::PYBP_ISA
