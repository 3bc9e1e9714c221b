#include "libklog/base/base64.h"

#include <array>

namespace klog {
namespace {

constexpr std::string_view standard_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::string_view url_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

constexpr uint8_t no_digit = 0xff;
constexpr auto digit_values = [] {
  std::array<uint8_t, 256> values{};
  values.fill(no_digit);
  for (uint8_t value = 0; value < 64; ++value)
    values[standard_digits[value]] = values[url_digits[value]] = value;
  return values;
}();

}  // namespace

void append_base64(Bytes bytes, ByteBuffer& out, Base64 alphabet) {
  const std::string_view digits = alphabet == Base64::url ? url_digits : standard_digits;
  uint32_t bits = 0;
  int held = 0;
  for (const char byte : bytes) {
    bits = (bits << 8) | static_cast<uint8_t>(byte);
    for (held += 8; held >= 6; held -= 6) out.append(digits[(bits >> (held - 6)) & 63]);
  }
  if (held == 0) return;
  out.append(digits[(bits << (6 - held)) & 63]);
  if (alphabet == Base64::standard) out.append(held == 2 ? "==" : "=");
}

bool decode_base64(std::string_view text, ByteBuffer& out) {
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  uint32_t bits = 0;
  int held = 0;
  for (const char digit : text) {
    const uint8_t value = digit_values[static_cast<uint8_t>(digit)];
    if (value == no_digit) return false;
    bits = (bits << 6) | value;
    held += 6;
    if (held < 8) continue;
    held -= 8;
    out.append(static_cast<char>(bits >> held));
  }
  return held < 6;
}

}  // namespace klog
