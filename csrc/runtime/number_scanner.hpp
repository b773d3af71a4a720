// The inner loop of reading a matrix from text.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/kernel_table.hpp"

namespace pybp {

struct ScannedText {
  Size words = 0, lines = 0;
  // Whether every word was an integer of at most 9 digits. If not, the values mean nothing.
  bool plain = true;
};

// Splits text that ends in a newline at spaces and newlines. Writes the value of each word, and the
// number of words up to the end of each line.
ScannedText scan_numbers(std::string_view text, int32_t* values, int32_t* line_ends);

}  // namespace pybp
