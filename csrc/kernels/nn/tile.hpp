// Some rows of a product's result, which stay in registers while terms are added to them.
#pragma once

#include "kernels/nn/activations.hpp"
#include "kernels/nn/product.hpp"

namespace pybp::PYBP_ISA {

// How a product reads its left operand: along its rows, or down the columns of a transposed one.
enum class Walk { along, down, down_list };

// A tile's rows of the left operand. at(k) is their column k, as a function of the row.
template <class T, Walk walk, Size rows>
class TileOperand {
 public:
  PYBP_INLINE TileOperand(Rows<T> a, Size first, Size depth)
      : a_(a.from(0, first)), depth_(depth) {}

  PYBP_INLINE auto at(Size k) const {
    return [values = column(k)](Size i) PYBP_LAMBDA_INLINE { return values[i]; };
  }

  // Fetches what the next tiles read. The processor cannot guess where a list leads, so there this
  // also runs some steps ahead, and from the end of the list on to its start.
  PYBP_INLINE void prefetch_beyond(Size k) const {
    if constexpr (walk == Walk::down_list) {
      k += smaller<Size>(16, depth_);
      if (k >= depth_) k -= depth_;
    }
    __builtin_prefetch(column(k) + 2 * rows);
  }

 private:
  PYBP_INLINE const T* column(Size k) const {
    return a_.data + (walk == Walk::down_list ? a_.list[k] : k) * a_.stride;
  }

  Rows<T> a_;
  Size depth_;
};

template <class T, Size rows>
class TileOperand<T, Walk::along, rows> {
 public:
  PYBP_INLINE TileOperand(Rows<T> a, Size first, Size /*depth*/) {
    PYBP_UNROLL
    for (Size i = 0; i < rows; ++i) rows_[i] = a.row(first + i);
  }

  PYBP_INLINE auto at(Size k) const {
    return [this, k](Size i) PYBP_LAMBDA_INLINE { return rows_[i][k]; };
  }

  PYBP_INLINE void prefetch_beyond(Size /*k*/) const {}

 private:
  const T* rows_[rows];
};

template <class T, bool bfloat16, Size rows, Size vectors>
class Tile {
 public:
  // Null stands for zeros.
  PYBP_INLINE Tile(Matrix<T> start, Size first) {
    if (start.data) {
      start = start.from(first);
      for_each([&](Size i, Size j)
                   PYBP_LAMBDA_INLINE { sums_[i][j] = load(start.row(i) + j * lanes<T>); });
    } else {
      for_each([&](Size i, Size j) PYBP_LAMBDA_INLINE { sums_[i][j] = T(0); });
    }
  }

  // Adds the outer product of a column, whose elements are a(i), and the row b.
  template <class Column>
  PYBP_INLINE void add_term(Column a, const T* b) {
    for_each([&](Size i, Size j) PYBP_LAMBDA_INLINE {
      const Vec<T> left(a(i)), right = load(b + j * lanes<T>);
      if constexpr (bfloat16)
        sums_[i][j] = bfloat16_dot(left, right, sums_[i][j]);
      else
        sums_[i][j] = fma(left, right, sums_[i][j]);
    });
  }

  PYBP_INLINE void write(const Product<T>& p, Size first, Finish finish) const {
    const Matrix<T> c = p.c.from(first);
    const auto put = [&](auto finished) PYBP_LAMBDA_INLINE {
      for_each([&](Size i, Size j) PYBP_LAMBDA_INLINE {
        store(c.row(i) + j * lanes<T>, finished(sums_[i][j], i, j));
      });
    };
    if (finish == Finish::none) {
      put([](Vec<T> sum, Size, Size) PYBP_LAMBDA_INLINE { return sum; });
    } else if (finish == Finish::relu) {
      put([](Vec<T> sum, Size, Size) PYBP_LAMBDA_INLINE { return relu(sum); });
    } else {
      const Matrix<T> outputs = p.relu_outputs.from(first);
      put([&](Vec<T> sum, Size i, Size j) PYBP_LAMBDA_INLINE {
        return relu_backward(load(outputs.row(i) + j * lanes<T>), sum);
      });
    }
  }

 private:
  template <class Function>
  static PYBP_INLINE void for_each(Function function) {
    PYBP_UNROLL
    for (Size i = 0; i < rows; ++i) {
      PYBP_UNROLL
      for (Size j = 0; j < vectors; ++j) function(i, j);
    }
  }

  Vec<T> sums_[rows][vectors];
};

}  // namespace pybp::PYBP_ISA
