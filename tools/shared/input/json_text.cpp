#include "tools/shared/input/json_text.h"

#include "libklog/base/text.h"
#include "libklog/base/unicode_escape.h"

namespace klog {
namespace {

bool is_json_blank(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

/// Moves through JSON from left to right. Each skip returns false if the text ends too early.
class JsonScanner {
 public:
  explicit JsonScanner(Bytes text) : text_(text) {}

  bool at_end() {
    while (at_ < text_.size() && is_json_blank(text_[at_])) ++at_;
    return at_ == text_.size();
  }

  bool take(char mark) {
    if (at_end() || text_[at_] != mark) return false;
    ++at_;
    return true;
  }

  bool take_name(Bytes& name) {
    if (!take('"')) return false;
    const size_t start = at_ - 1;
    if (!skip_rest_of_string()) return false;
    name = text_.substr(start, at_ - start);
    return take(':');
  }

  bool take_value(Bytes& value) {
    if (at_end()) return false;
    const size_t start = at_;
    size_t end = 0;
    if (take('"')) {
      if (!skip_rest_of_string()) return false;
      end = at_;
    } else if (take('{') || take('[')) {
      if (!skip_rest_of_container()) return false;
      end = at_;
    } else {
      skip_word();
      for (end = at_; end > start && is_json_blank(text_[end - 1]);) --end;
    }
    value = text_.substr(start, end - start);
    return true;
  }

 private:
  bool skip_rest_of_string() {
    while (true) {
      const size_t quote = text_.find('"', at_);
      if (quote == Bytes::npos) return false;
      at_ = quote + 1;
      size_t backslashes = 0;  // The opening quote ends the count, at the latest.
      while (text_[quote - 1 - backslashes] == '\\') ++backslashes;
      if (backslashes % 2 == 0) return true;
    }
  }

  bool skip_rest_of_container() {
    for (size_t depth = 1; depth > 0;) {
      if (at_ == text_.size()) return false;
      const char letter = text_[at_++];
      if (letter == '"' && !skip_rest_of_string()) return false;
      if (letter == '{' || letter == '[') ++depth;
      if (letter == '}' || letter == ']') --depth;
    }
    return true;
  }

  /// A word also ends where a string or a container begins, so a missing comma does not hide a member.
  void skip_word() {
    for (; at_ < text_.size(); ++at_) {
      const char letter = text_[at_];
      if (letter == ',' || letter == '}' || letter == ']' || letter == '"' || letter == '{' || letter == '[')
        return;
    }
  }

  Bytes text_;
  size_t at_ = 0;
};

bool take_json_escape(Bytes& rest, std::string& text) {
  constexpr Bytes letters = R"("\/bfnrt)";
  constexpr Bytes meanings = "\"\\/\b\f\n\r\t";
  if (const size_t known = rest.size() > 1 ? letters.find(rest[1]) : Bytes::npos; known != Bytes::npos) {
    text += meanings[known];
    rest.remove_prefix(2);
    return true;
  }
  const auto code = take_unicode_escape(rest);
  if (code) append_utf8(*code, text);
  return code.has_value();
}

}  // namespace

bool split_json(Bytes container, std::vector<JsonMember>& members) {
  members.clear();
  JsonScanner scanner(container);
  const bool is_object = scanner.take('{');
  if (!is_object && !scanner.take('[')) return false;
  const char closing = is_object ? '}' : ']';
  if (scanner.take(closing)) return scanner.at_end();
  do {
    JsonMember& member = members.emplace_back();
    if ((is_object && !scanner.take_name(member.name)) || !scanner.take_value(member.value)) return false;
    if (!is_object && member.value.empty()) return false;
  } while (scanner.take(','));
  return scanner.take(closing) && scanner.at_end();
}

bool unquote_json(Bytes quoted, std::string& text) {
  Bytes rest = quoted.substr(1, quoted.size() - 2);
  for (size_t escape = rest.find('\\'); escape != Bytes::npos; escape = rest.find('\\')) {
    text += rest.substr(0, escape);
    rest.remove_prefix(escape);
    if (!take_json_escape(rest, text)) return false;
  }
  text += rest;
  return true;
}

bool is_json_number(Bytes value) {
  take_prefix(value, "-");
  const Bytes whole = take_digits(value);
  if (whole.empty() || (whole.size() > 1 && whole.front() == '0')) return false;
  if (take_prefix(value, ".") && take_digits(value).empty()) return false;
  if (take_prefix(value, "e") || take_prefix(value, "E")) {
    if (!take_prefix(value, "+")) take_prefix(value, "-");
    if (take_digits(value).empty()) return false;
  }
  return value.empty();
}

}  // namespace klog
