#include "runtime/number_scanner.hpp"

namespace pybp {

ScannedText scan_numbers(std::string_view text, int32_t* values, int32_t* line_ends) {
  ScannedText result;
  const auto is_gap = [](char letter) { return letter == ' ' || letter == '\n'; };
  // The final newline ends every inner loop.
  for (const char *at = text.data(), *end = at + text.size(); at < end; ++at) {
    if (!is_gap(*at)) {
      const bool negative = *at == '-';
      const char* const first = at += static_cast<int>(negative);
      uint32_t value = 0;
      for (uint32_t digit = 0; (digit = static_cast<uint32_t>(*at - '0')) < 10; ++at) {
        value = 10 * value + digit;
      }
      if (at == first || at - first > 9 || !is_gap(*at)) {
        result.plain = false;
        while (!is_gap(*at)) ++at;
      }
      values[result.words++] = static_cast<int32_t>(negative ? 0 - value : value);
    }
    if (*at == '\n') line_ends[result.lines++] = static_cast<int32_t>(result.words);
  }
  return result;
}

}  // namespace pybp
