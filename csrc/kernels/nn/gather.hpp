// Copies a batch's rows out of the caller's arrays, converting them on the way.
#pragma once

#include "core/network.hpp"
#include "kernels/nn/across_lanes.hpp"
#include "kernels/nn/matrix.hpp"

namespace pybp::PYBP_ISA {

// Consecutive samples of an epoch.
struct Selection {
  const int64_t* order;  // the epoch's rows; null for 0, 1, 2, ...
  Size first;            // the position of sample 0 in the epoch
  Size epoch_size;

  Size row(Size sample) const { return order ? order[first + sample] : first + sample; }
  Selection from(Size sample) const { return {order, first + sample, epoch_size}; }
  Size remaining() const { return epoch_size - first; }
};

template <class T>
bool has_rows_of(const Table& table) {
  constexpr Element own = sizeof(T) == 4 ? Element::float32 : Element::float64;
  return table.element == own && table.column_stride == sizeof(T);
}

// Null unless the table is a matrix of T as it lies. The kernels only read it.
template <class T>
Matrix<T> as_matrix(const Table& table) {
  constexpr Size size = sizeof(T);
  const bool is_aligned = (reinterpret_cast<intptr_t>(table.data) | table.row_stride) % size == 0;
  if (!has_rows_of<T>(table) || !is_aligned) return {};
  return {reinterpret_cast<T*>(const_cast<char*>(table.data)), table.row_stride / size};
}

// The processor cannot guess where a shuffled row starts, so it is told this far ahead.
constexpr Size rows_ahead = 8;

template <class T, class Source>
PYBP_NOINLINE void convert_row(const char* from, Size step, Size columns, T scale, T* to) {
  const auto convert = [&](Size bytes) PYBP_LAMBDA_INLINE {
    for (Size i = 0; i < columns; ++i) {
      Source value;
      std::memcpy(&value, from + i * bytes, sizeof(value));
      to[i] = static_cast<T>(value) * scale;
    }
  };
  store(to + padded<T>(columns) - lanes<T>, Vec<T>(0));
  // With a constant step, the compiler vectorises the loop.
  if (step == sizeof(Source))
    convert(sizeof(Source));
  else
    convert(step);
}

// In the order of Element.
template <class T>
constexpr void (*converters[])(const char*, Size, Size, T, T*) = {
    convert_row<T, float>,   convert_row<T, double>,   convert_row<T, uint8_t>,
    convert_row<T, int8_t>,  convert_row<T, uint16_t>, convert_row<T, int16_t>,
    convert_row<T, int32_t>, convert_row<T, int64_t>};

// `gather` for consecutive rows of a column-major table: reads down the columns, and transposes.
template <class T>
PYBP_NOINLINE void gather_columns(const Table table, Size first, Size rows, Size columns, T scale,
                                  Matrix<T> to) {
  constexpr Size tallest = 192, columns_ahead = 4;
  alignas(64) T strips[lanes<T>][tallest];
  for (Size top = 0; top < rows; top += tallest) {
    const Size height = smaller(tallest, rows - top);
    for (Size left = 0; left < columns; left += lanes<T>) {
      const Size width = smaller(lanes<T>, columns - left);
      for (Size i = 0; i < width; ++i) {
        const char* const column =
            table.data + (first + top) * table.row_stride + (left + i) * table.column_stride;
        for (Size byte = 0; byte < height * table.row_stride; byte += 64) {
          __builtin_prefetch(column + columns_ahead * table.column_stride + byte);
        }
        converters<T>[static_cast<int>(table.element)](column, table.row_stride, height, scale,
                                                       strips[i]);
      }
      for (Size row = 0; row < height; row += lanes<T>) {
        Vec<T> square[lanes<T>];
        PYBP_UNROLL
        for (Size i = 0; i < lanes<T>; ++i)
          square[i] = i < width ? load(strips[i] + row) : Vec<T>(0);
        transpose_square(square);
        PYBP_UNROLL
        for (Size i = 0; i < lanes<T>; ++i) {
          if (row + i < height) store(to.row(top + row + i) + left, square[i]);
        }
      }
    }
  }
}

// Row i of `to` becomes the selection's sample i times `scale`, padded with zeros.
template <class T>
PYBP_INLINE void gather(const Table table, Selection selection, Size rows, Size columns, T scale,
                        Matrix<T> to) {
  if (!selection.order && rows >= lanes<T> && table.row_stride > 0 && table.row_stride <= 8 &&
      table.column_stride > table.row_stride) {
    return gather_columns(table, selection.first, rows, columns, scale, to);
  }
  constexpr Size most_bytes_ahead = 512;
  const Size step = table.column_stride;
  const Size last = padded<T>(columns) - lanes<T>;
  const Size bytes_ahead = smaller(columns * step, most_bytes_ahead);
  for (Size row = 0; row < rows; ++row) {
    if (row + rows_ahead < selection.remaining()) {
      const char* const ahead = table.data + selection.row(row + rows_ahead) * table.row_stride;
      for (Size byte = 0; byte < bytes_ahead; byte += 64) __builtin_prefetch(ahead + byte);
      __builtin_prefetch(ahead + bytes_ahead - 1);
    }
    const char* const bytes = table.data + selection.row(row) * table.row_stride;
    T* const out = to.row(row);
    if (has_rows_of<T>(table)) {
      const T* const from = reinterpret_cast<const T*>(bytes);
      for (Size i = 0; i < last; i += lanes<T>) store(out + i, load(from + i) * scale);
      // A masked load would wait for the cache line after the row, which is not on its way.
      if (columns == 1) {
        T value;
        std::memcpy(&value, bytes, sizeof(T));
        store(out, select(lane_numbers<T>() == T(0), Vec<T>(value * scale), Vec<T>(0)));
      } else if (last > 0) {
        store(out + last, Vec<T>(0));
        store(out + columns - lanes<T>, load(from + columns - lanes<T>) * scale);
      } else {
        store(out, load_first(from, columns) * scale);
      }
    } else {
      converters<T>[static_cast<int>(table.element)](bytes, step, columns, scale, out);
    }
  }
}

// Labels become one-hot rows, so that every loss sees a matrix of targets.
template <class T>
PYBP_INLINE void gather_targets(const Samples<T>& samples, Selection selection, Size rows,
                                Size columns, Matrix<T> to) {
  const int64_t* const labels = samples.labels;
  if (!labels) return gather(samples.targets, selection, rows, columns, T(1), to);
  for (Size row = 0; row < rows; ++row) {
    if (row + rows_ahead < selection.remaining()) {
      __builtin_prefetch(labels + selection.row(row + rows_ahead));
    }
    const int64_t label = labels[selection.row(row)];
    for (Size column = 0; column < columns; column += lanes<T>) {
      const Mask<T> hot = lane_numbers<T>() == T(label - column);
      store(to.row(row) + column, select(hot, Vec<T>(1), Vec<T>(0)));
    }
  }
}

}  // namespace pybp::PYBP_ISA
