#include "libklog/format/java_properties.h"

#include <algorithm>

#include "libklog/base/error.h"
#include "libklog/base/text.h"
#include "libklog/base/unicode_escape.h"
#include "libklog/base/utf8.h"

namespace klog {
namespace {

constexpr std::string_view java_blanks = " \t\f";

void skip_java_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(java_blanks), text.size()));
}

/// Removes a line and its LF, CRLF or CR from `text`, and returns the line without its indentation.
std::string_view take_natural_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  take_prefix(text, "\r");
  take_prefix(text, "\n");
  take_prefix(line, "\xef\xbb\xbf");  // Where files that each had a byte-order mark were joined.
  skip_java_blanks(line);
  return line;
}

bool is_continued(std::string_view line) {
  const size_t backslashes = line.size() - (line.find_last_not_of('\\') + 1);
  return backslashes % 2 == 1;
}

/// Moves one character from `text` to `out`.
void take_java_character(std::string_view& text, std::string& out, int64_t line) {
  if (text.starts_with("\\u")) {
    const auto code = take_unicode_escape(text);
    if (!code) fail(ErrorCode::bad_input, R"(line {} has a bad \u escape; write a backslash as \\)", line);
    return append_utf8(*code, out);
  }
  const bool is_escaped = take_prefix(text, "\\");
  if (text.empty()) return;
  const size_t control = is_escaped ? std::string_view("tnrf").find(text.front()) : std::string_view::npos;
  const CodePoint letter = first_code_point(text).value_or(CodePoint{static_cast<uint8_t>(text.front()), 1});
  append_utf8(control != std::string_view::npos ? U"\t\n\r\f"[control] : letter.code, out);
  text.remove_prefix(letter.size);
}

JavaProperty parse_logical_line(std::string_view text, int64_t line) {
  const auto begins_with_any = [&](std::string_view letters) {
    return letters.find(text.front()) != std::string_view::npos;
  };
  JavaProperty property{.line = line};
  while (!text.empty() && !begins_with_any("=:") && !begins_with_any(java_blanks))
    take_java_character(text, property.name, line);
  skip_java_blanks(text);
  property.has_separator = take_prefix(text, "=") || take_prefix(text, ":");
  skip_java_blanks(text);
  size_t without_blanks = 0;
  while (!text.empty()) {
    const bool is_blank = begins_with_any(java_blanks);
    take_java_character(text, property.value, line);
    if (!is_blank) without_blanks = property.value.size();
  }
  property.value.resize(without_blanks);
  return property;
}

}  // namespace

std::vector<JavaProperty> parse_java_properties(Bytes file) {
  const std::string text = decode_text(file);
  std::vector<JavaProperty> properties;
  int64_t lines_read = 0;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = take_natural_line(rest);
    const int64_t first_line = ++lines_read;
    if (line.starts_with('#') || line.starts_with('!')) continue;
    std::string joined;
    for (; is_continued(line); ++lines_read) {
      joined += line.substr(0, line.size() - 1);
      line = take_natural_line(rest);
    }
    joined += line;
    if (!joined.empty()) properties.push_back(parse_logical_line(joined, first_line));
  }
  return properties;
}

}  // namespace klog
