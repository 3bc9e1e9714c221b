#include "tools/shared/input/json_line.h"

#include <algorithm>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/base/utf8.h"

namespace klog {
namespace {

/// Looks for the usual reasons why text is not one whole object or array.
std::string_view likely_mistake(Bytes line) {
  const auto has = [&](Bytes part) { return line.find(part) != Bytes::npos; };
  if (line.starts_with('#') || line.starts_with("//") || line.starts_with("```"))
    return "this is a comment or markup; remove it, or use --skip-bad";
  if (line.ends_with('{') || line.ends_with('[') || line.ends_with(','))
    return "it seems to go on in the next line; jq -c . (for an array, jq -c '.[]') puts each object on one";
  if (has(",}") || has(", }") || has(",]") || has(", ]")) return "a comma stands before a closing bracket";
  if (line.starts_with("{'")) return "names and strings stand in double quotes";
  return "each line must be one whole object or array";
}

/// In a JSON Pointer, ~1 stands for / and ~0 for ~.
std::string unescape_step(std::string_view step) {
  std::string name;
  while (!step.empty()) {
    if (take_prefix(step, "~1")) {
      name += '/';
    } else {
      name += step.front();
      if (!take_prefix(step, "~0")) step.remove_prefix(1);
    }
  }
  return name;
}

}  // namespace

JsonPointer parse_json_pointer(const std::string& text) {
  if (text.empty() || text.starts_with('.') || text.starts_with("$.")) {
    fail(ErrorCode::invalid_argument, "{} is not a JSON Pointer; write it like /id or /user/id", quote(text));
  }
  JsonPointer pointer{text.starts_with('/') ? text : "/" + text, {}};
  for (const std::string_view step : split(std::string_view(pointer.text).substr(1), '/'))
    pointer.steps.push_back(unescape_step(step));
  return pointer;
}

void JsonLine::parse(Bytes line) {
  take_prefix(line, "\xef\xbb\xbf");  // Where files that each had a byte-order mark were joined.
  line_ = trim(line);
  scratch_in_use_ = 0;
  split(line_, members_);
}

void JsonLine::split(Bytes container, std::vector<JsonMember>& members) {
  if (!split_json(container, members)) fail(ErrorCode::bad_input, "bad JSON: {}", likely_mistake(container));
}

void JsonLine::require_utf8(Bytes text) {
  unsigned char all_bits = 0;
  for (const char byte : text) all_bits |= static_cast<unsigned char>(byte);
  while (all_bits >= 0x80 && !text.empty()) {
    const auto letter = first_code_point(text);
    if (!letter) fail(ErrorCode::bad_input, "bad JSON: it is not UTF-8; convert the file with iconv");
    text.remove_prefix(letter->size);
  }
}

NullableBytes JsonLine::field(const JsonPointer& pointer) {
  std::optional<Bytes> value = find(members_, pointer.steps.front());
  for (size_t i = 1; value && i < pointer.steps.size(); ++i) {
    inner_members_.clear();
    if (value->starts_with('{') || value->starts_with('[')) split(*value, inner_members_);
    value = find(inner_members_, pointer.steps[i]);
  }
  if (!value) fail(ErrorCode::bad_input, "it has no field {}", pointer.text);
  require_utf8(*value);
  return text_of(*value);
}

std::optional<Bytes> JsonLine::find(const std::vector<JsonMember>& members, const std::string& step) {
  if (!members.empty() && members.front().name.empty()) {
    const auto index = parse_integer<size_t>(step);
    return index && *index < members.size() ? std::optional(members[*index].value) : std::nullopt;
  }
  auto found =
      std::ranges::find_if(members, [&](const JsonMember& member) { return name_of(member) == step; });
  if (found == members.end())  // The pointer may spell the name with the line's own escapes.
    found = std::ranges::find(members, '"' + step + '"', &JsonMember::name);
  return found != members.end() ? std::optional(found->value) : std::nullopt;
}

NullableBytes JsonLine::text_of(Bytes value) {
  if (value.starts_with('"')) {
    const auto text = unquoted(value);
    if (!text) fail(ErrorCode::bad_input, "bad JSON: a string holds a bad escape");
    return text;
  }
  if (value == "null") return std::nullopt;
  if (value.starts_with('{') || value.starts_with('[') || is_json_number(value) || value == "true" ||
      value == "false")
    return value;
  if (value.ends_with("NaN") || value.ends_with("Infinity"))
    fail(ErrorCode::bad_input, "bad JSON: JSON has no NaN or Infinity; write null");
  fail(ErrorCode::bad_input, "bad JSON: {} is no number, and a string needs double quotes", quote(value));
}

Bytes JsonLine::name_of(const JsonMember& member) {
  return unquoted(member.name).value_or(member.name.substr(1, member.name.size() - 2));
}

std::optional<Bytes> JsonLine::unquoted(Bytes string) {
  if (string.find('\\') == Bytes::npos) return string.substr(1, string.size() - 2);
  std::string& text = scratch();
  return unquote_json(string, text) ? std::optional<Bytes>(text) : std::nullopt;
}

std::string& JsonLine::scratch() {
  if (scratch_in_use_ == scratch_.size()) scratch_.emplace_back();
  std::string& room = scratch_[scratch_in_use_++];
  room.clear();
  return room;
}

}  // namespace klog
