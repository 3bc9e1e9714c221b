#include "libklog/base/escape.h"

#include "libklog/base/error.h"
#include "libklog/base/text.h"
#include "libklog/base/utf8.h"

namespace klog {
namespace {

/// C0 and C1 controls, and the marks that reorder the text around them.
bool drives_terminal(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x202a && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

/// Without an early exit, the compiler turns this into a few vector instructions.
bool is_plain_ascii(Bytes bytes) {
  uint8_t special = 0;
  for (const char byte : bytes)
    special |= static_cast<uint8_t>(static_cast<uint8_t>(byte - 0x20) >= 0x5f ? 1 : 0);
  return special == 0;
}

std::string escape_byte(char byte) {
  switch (byte) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default: return fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
  }
}

std::optional<char> take_escaped_byte(std::string_view& rest) {
  if (take_prefix(rest, "n")) return '\n';
  if (take_prefix(rest, "r")) return '\r';
  if (take_prefix(rest, "t")) return '\t';
  if (take_prefix(rest, "0")) return '\0';
  if (take_prefix(rest, "\\")) return '\\';
  if (!take_prefix(rest, "x") || rest.size() < 2) return std::nullopt;
  const auto byte = parse_integer<uint8_t>(rest.substr(0, 2), 16);
  if (!byte) return std::nullopt;
  rest.remove_prefix(2);
  return static_cast<char>(*byte);
}

}  // namespace

std::string unescape(std::string_view text) {
  std::string bytes;
  for (std::string_view rest = text; !rest.empty();) {
    if (!take_prefix(rest, "\\")) {
      bytes += rest.front();
      rest.remove_prefix(1);
    } else if (const auto byte = take_escaped_byte(rest)) {
      bytes += *byte;
    } else {
      fail(ErrorCode::invalid_argument, R"({} has an unknown escape; use \n, \r, \t, \0, \\ or \xNN)",
           quote(text));
    }
  }
  return bytes;
}

std::string printable(Bytes bytes) {
  if (is_plain_ascii(bytes)) return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    const auto point = first_code_point(bytes);
    const bool plain = point && !drives_terminal(point->code);
    const size_t size = plain ? point->size : 1;
    if (plain) {
      text += bytes.substr(0, size);
    } else {
      text += escape_byte(bytes.front());
    }
    bytes.remove_prefix(size);
  }
  return text;
}

std::string quote(Bytes bytes) {
  constexpr size_t max_shown_bytes = 80;
  return fmt::format("'{}{}'", printable(bytes.substr(0, max_shown_bytes)),
                     bytes.size() > max_shown_bytes ? "..." : "");
}

}  // namespace klog
