#include "libklog/base/unicode_escape.h"

#include <cstdint>

#include "libklog/base/text.h"

namespace klog {
namespace {

std::optional<uint16_t> take_code_unit(std::string_view& text) {
  constexpr size_t digits = 4;
  if (!take_prefix(text, "\\u") || text.size() < digits) return std::nullopt;
  const auto unit = parse_integer<uint16_t>(text.substr(0, digits), 16);
  text.remove_prefix(digits);
  return unit;
}

}  // namespace

std::optional<char32_t> take_unicode_escape(std::string_view& text) {
  const auto first = take_code_unit(text);
  if (!first) return std::nullopt;
  if (*first < 0xd800 || *first > 0xdfff) return *first;
  const auto second = take_code_unit(text);
  if (*first >= 0xdc00 || !second || *second < 0xdc00 || *second > 0xdfff) return std::nullopt;
  return static_cast<char32_t>(0x10000 + ((*first - 0xd800) << 10) + (*second - 0xdc00));
}

void append_utf8(char32_t code, std::string& out) {
  if (code < 0x80) return out.push_back(static_cast<char>(code));
  const int following = 1 + static_cast<int>(code >= 0x800) + static_cast<int>(code >= 0x10000);
  out.push_back(static_cast<char>((0xff80U >> following) | (code >> (6 * following))));
  for (int shift = 6 * (following - 1); shift >= 0; shift -= 6)
    out.push_back(static_cast<char>(0x80 | ((code >> shift) & 0x3f)));
}

}  // namespace klog
