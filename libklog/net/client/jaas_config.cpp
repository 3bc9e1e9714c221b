#include "libklog/net/client/jaas_config.h"

#include <algorithm>

#include "libklog/base/error.h"
#include "libklog/base/text.h"

namespace klog {
namespace {

[[noreturn]] void refuse_jaas_syntax() {
  fail(ErrorCode::invalid_argument,
       R"(sasl.jaas.config must be like: MODULE required username="NAME" password="SECRET";)");
}

/// Removes a word from `text`, or a string in either kind of quotes, in which a backslash escapes.
std::string take_jaas_word(std::string_view& text) {
  text = trim(text);
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n=;"));
    if (word.empty()) refuse_jaas_syntax();
    text.remove_prefix(word.size());
    return std::string(word);
  }
  std::string word;
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text.front()) {
      text.remove_prefix(at + 1);
      return word;
    }
    const bool is_escaped = text[at] == '\\' && at + 1 < text.size();
    if (is_escaped) ++at;
    const size_t control = is_escaped ? std::string_view("abfnrtv").find(text[at]) : std::string_view::npos;
    word += control != std::string_view::npos ? "\a\b\f\n\r\t\v"[control] : text[at];
  }
  refuse_jaas_syntax();
}

}  // namespace

Properties parse_jaas_config(std::string_view text) {
  const std::string module = take_jaas_word(text);
  if (!module.ends_with(".PlainLoginModule") && !module.ends_with(".ScramLoginModule")) {
    fail(ErrorCode::invalid_argument,
         "sasl.jaas.config must name Kafka's PlainLoginModule or ScramLoginModule; klog has no other logins");
  }
  take_jaas_word(text);  // With one module, required, sufficient and the others all mean the same.
  Properties options;
  while (!trim(text).empty() && trim(text) != ";") {
    const std::string name = take_jaas_word(text);
    text = trim(text);
    if (!take_prefix(text, "=")) refuse_jaas_syntax();
    options[name] = take_jaas_word(text);
  }
  if (const auto token = options.find("tokenauth");
      token != options.end() && to_lower(token->second) == "true")
    fail(ErrorCode::invalid_argument, "sasl.jaas.config has tokenauth, but klog has no delegation tokens");
  return options;
}

}  // namespace klog
