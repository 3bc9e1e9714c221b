#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tools/shared/input/json_text.h"

namespace klog {

/// The names and array indexes that lead to a field.
struct JsonPointer {
  std::string text;  ///< For messages.
  std::vector<std::string> steps;
};

/// Also takes a bare name for "/name".
JsonPointer parse_json_pointer(const std::string& text);

/// Looks into one line of JSON after another. It checks the values that are asked for, and no others. What it
/// gives out is valid until the next parse(), while the line lives. Bad JSON, and JSON of the wrong shape, is
/// an ErrorCode::bad_input.
class JsonLine {
 public:
  /// The line must be one whole object or array.
  void parse(Bytes line);

  bool is_object() const { return line_.starts_with('{'); }
  const std::vector<JsonMember>& members() const { return members_; }

  /// text_of() the value at `pointer`, which must be UTF-8.
  NullableBytes field(const JsonPointer& pointer);

  /// The text of a string, whatever its bytes; null for a null; and any other value as it is written.
  NullableBytes text_of(Bytes value);
  /// A name with a bad escape comes back as it is written.
  Bytes name_of(const JsonMember& member);
  /// Room for bytes that live until the next parse().
  std::string& scratch();

  static void split(Bytes container, std::vector<JsonMember>& members);
  static void require_utf8(Bytes text);

 private:
  std::optional<Bytes> unquoted(Bytes string);
  std::optional<Bytes> find(const std::vector<JsonMember>& members, const std::string& step);

  Bytes line_;
  std::vector<JsonMember> members_;
  std::vector<JsonMember> inner_members_;
  std::deque<std::string> scratch_;  ///< Its strings keep their memory from line to line.
  size_t scratch_in_use_ = 0;
};

}  // namespace klog
