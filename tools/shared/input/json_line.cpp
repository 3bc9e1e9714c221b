#include "tools/shared/input/json_line.h"

#include <simdjson.h>

#include <deque>

#include "libklog/base/base64.h"
#include "libklog/base/escape.h"
#include "libklog/base/text.h"

namespace klog {
namespace {

// "On demand" is the simdjson interface that gives a number's own digits, however many there are.
namespace json = simdjson::ondemand;

constexpr int max_depth = 1000;

/// simdjson does not say what is wrong with a line's structure, so this looks for the usual mistakes.
std::string_view likely_mistake(Bytes line) {
  line = trim(line);
  const auto has = [&](Bytes part) { return line.find(part) != Bytes::npos; };
  if (line.starts_with('#') || line.starts_with("//") || line.starts_with("```"))
    return "this is a comment or markup; remove it, or use --skip-bad";
  if (line.ends_with('{') || line.ends_with('[') || line.ends_with(','))
    return "it seems to go on in the next line; jq -c . (for an array, jq -c '.[]') puts each object on one";
  if (has("NaN") || has("Infinity")) return "JSON has no NaN or Infinity; write null";
  if (has(",}") || has(", }") || has(",]") || has(", ]")) return "a comma stands before a closing bracket";
  return "each line must be one whole object or array";
}

[[noreturn]] void refuse(simdjson::error_code error, Bytes line = "") {
  switch (error) {
    case simdjson::UTF8_ERROR:
      fail(ErrorCode::bad_input, "bad JSON: it is not UTF-8; convert the file with iconv");
    case simdjson::UNCLOSED_STRING: fail(ErrorCode::bad_input, "bad JSON: a string has no end");
    case simdjson::UNESCAPED_CHARS:
      fail(ErrorCode::bad_input, "bad JSON: a string holds a control character");
    case simdjson::STRING_ERROR: fail(ErrorCode::bad_input, "bad JSON: a string holds a bad escape");
    case simdjson::NUMBER_ERROR: fail(ErrorCode::bad_input, "bad JSON: a number is malformed");
    case simdjson::DEPTH_ERROR:
      fail(ErrorCode::bad_input, "bad JSON: it is nested more than {} deep", max_depth);
    default: fail(ErrorCode::bad_input, "bad JSON: {}", likely_mistake(line));
  }
}

/// On demand, only what is looked at gets checked.
void check_all(json::value value, int depth) {
  if (depth > max_depth) refuse(simdjson::DEPTH_ERROR);
  switch (value.type()) {
    case json::json_type::object:
      for (json::field field : value.get_object()) check_all(field.value(), depth + 1);
      break;
    case json::json_type::array:
      for (const json::value element : value.get_array()) check_all(element, depth + 1);
      break;
    case json::json_type::number: value.get_double().value(); break;
    case json::json_type::boolean: value.get_bool().value(); break;
    case json::json_type::null:
      if (trim(value.raw_json_token()) != "null") refuse(simdjson::N_ATOM_ERROR);
      break;
    case json::json_type::string: break;
  }
}

NullableBytes text_of(json::value value) {
  switch (value.type()) {
    case json::json_type::null: return std::nullopt;
    case json::json_type::string: return value.get_string().value();
    default: return trim(simdjson::to_json_string(value).value());
  }
}

template <typename Action>
auto translating_errors(Action action, Bytes line = "") {
  try {
    return action();
  } catch (const simdjson::simdjson_error& error) {
    refuse(error.error(), line);
  }
}

json::object object_in(json::value value, std::string_view what) {
  if (value.type() != json::json_type::object) fail(ErrorCode::bad_input, "{} must be a JSON object", what);
  return value.get_object();
}

Timestamp timestamp_in(json::value value, Timestamp if_null) {
  const bool is_number = value.type() == json::json_type::number;
  const NullableBytes text = text_of(value);
  if (!text) return if_null;
  if (!is_number) return parse_time_field(*text);
  const auto ms = parse_real(*text);
  if (!ms || *ms < -1 || *ms >= 0x1p63)
    fail(ErrorCode::bad_input, "the timestamp {} is neither -1 nor epoch milliseconds", *text);
  return from_epoch_ms(parse_integer<int64_t>(*text).value_or(static_cast<int64_t>(*ms)));
}

}  // namespace

struct JsonLine::Parser {
  json::parser parser;
  json::document document;
  ByteBuffer padded;
  std::deque<ByteBuffer> kept;

  /// A second look at the document overwrites the strings of the first.
  NullableBytes keep(const NullableBytes& bytes) { return bytes ? kept.emplace_back(*bytes).view() : bytes; }

  /// Takes the member `name` if it is called `wanted`, or that with "_base64".
  bool take_bytes(std::string_view name, std::string_view wanted, json::value value, NullableBytes& into) {
    if (!take_prefix(name, wanted) || (!name.empty() && name != "_base64")) return false;
    const NullableBytes text = text_of(value);
    if (!text) return true;  // `into` is null already, or holds what the other member gave.
    if (!name.empty() && !decode_base64(*text, kept.emplace_back()))
      fail(ErrorCode::bad_input, "{}_base64 is not base64", wanted);
    into = name.empty() ? *text : kept.back().view();
    return true;
  }

  void take_headers(json::value value, HeaderList& headers) {
    if (value.type() == json::json_type::null) return;
    if (value.type() != json::json_type::array) fail(ErrorCode::bad_input, "headers must be a JSON array");
    for (const json::value element : value.get_array()) {
      NullableBytes key;
      NullableBytes header_value;
      for (json::field field : object_in(element, "a header")) {
        const std::string_view name = field.unescaped_key();
        if (!take_bytes(name, "key", field.value(), key))
          take_bytes(name, "value", field.value(), header_value);
      }
      if (!key) fail(ErrorCode::bad_input, "a header has no key");
      headers.add({*key, header_value});
    }
  }

  std::optional<int32_t> take_record(Record& record, HeaderList& headers) {
    std::optional<int32_t> partition;
    bool has_value = false;
    for (json::field field : object_in(document.get_value(), "a record")) {
      const std::string_view name = field.unescaped_key();
      if (name == "timestamp") record.timestamp = timestamp_in(field.value(), record.timestamp);
      if (name == "partition") partition = parse_integer<int32_t>(text_of(field.value()).value_or(""));
      if (name == "headers") take_headers(field.value(), headers);
      take_bytes(name, "key", field.value(), record.key);
      if (take_bytes(name, "value", field.value(), record.value)) has_value = true;
    }
    if (!has_value)
      fail(ErrorCode::bad_input,
           "the object has no \"value\"; to store JSON lines as they are, leave out --json");
    return partition;
  }
};

JsonLine::JsonLine() : parser_(std::make_unique<Parser>()) {}
JsonLine::~JsonLine() = default;

void JsonLine::parse(Bytes line) {
  Parser& state = *parser_;
  take_prefix(line, "\xef\xbb\xbf");  // Where files that each had a byte-order mark were joined.
  state.kept.clear();
  state.padded.clear();
  state.padded.append(line);
  std::fill_n(state.padded.room(simdjson::SIMDJSON_PADDING), simdjson::SIMDJSON_PADDING, ' ');
  translating_errors(
      [&] {
        state.document = state.parser.iterate(state.padded.data(), line.size(), state.padded.capacity());
        check_all(state.document.get_value(), 1);
        if (state.document.current_location().error() != simdjson::OUT_OF_BOUNDS)
          refuse(simdjson::TAPE_ERROR, line);
        state.document.rewind();
      },
      line);
}

NullableBytes JsonLine::field(const std::string& pointer) {
  json::value value;
  if (parser_->document.at_pointer(pointer).get(value) != simdjson::SUCCESS) {
    fail(ErrorCode::bad_input, "it has no field {}", pointer);
  }
  return parser_->keep(translating_errors([&] { return text_of(value); }));
}

std::optional<int32_t> JsonLine::read_record(Record& record, HeaderList& headers) {
  return translating_errors([&] { return parser_->take_record(record, headers); });
}

std::string parse_json_pointer(const std::string& text) {
  if (text.empty() || text.starts_with('.') || text.starts_with("$.")) {
    fail(ErrorCode::invalid_argument, "{} is not a JSON Pointer; write it like /id or /user/id", quote(text));
  }
  return text.starts_with('/') ? text : "/" + text;
}

}  // namespace klog
