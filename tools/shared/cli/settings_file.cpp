#include "tools/shared/cli/settings_file.h"

#include <algorithm>

#include "libklog/base/error.h"
#include "libklog/base/text.h"
#include "libklog/base/utf8.h"

namespace klog {
namespace {

/// Unlike a password in base64 that has slipped onto a line of its own, or one after a mistaken separator.
bool looks_like_a_name(std::string_view text) {
  return text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string_view::npos &&
         (text.find('.') != std::string_view::npos || text == "listeners");
}

}  // namespace

Properties parse_settings_file(Bytes file) {
  std::string text = decode_text(file);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  int64_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = trim(line);
    if (line.empty() || line.starts_with('#') || looks_like_a_name(trim(line.substr(0, line.find('=')))))
      continue;
    fail(ErrorCode::bad_input, "line {} is not NAME=VALUE, with the name of a setting", number);
  }
  return parse_properties(file);
}

}  // namespace klog
