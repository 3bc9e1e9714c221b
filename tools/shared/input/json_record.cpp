#include "tools/shared/input/json_record.h"

#include <algorithm>
#include <array>

#include "libklog/base/base64.h"
#include "libklog/base/error.h"
#include "libklog/base/text.h"

namespace klog {
namespace {

/// The members of a record or a header that have a meaning, each as it is written.
struct RecordMembers {
  using Member = std::optional<Bytes>;

  Member topic, partition, offset, timestamp, key, key_base64, value, value_base64, headers;
  Member ts, payload, key_error, payload_error;  ///< From kcat.
  Member value_size;                             ///< From rpk.
  bool has_others = false;
};

constexpr auto member_names = std::to_array<std::pair<Bytes, RecordMembers::Member RecordMembers::*>>({
    {"topic", &RecordMembers::topic},
    {"partition", &RecordMembers::partition},
    {"offset", &RecordMembers::offset},
    {"timestamp", &RecordMembers::timestamp},
    {"key", &RecordMembers::key},
    {"value", &RecordMembers::value},
    {"headers", &RecordMembers::headers},
    {"key_base64", &RecordMembers::key_base64},
    {"value_base64", &RecordMembers::value_base64},
    {"ts", &RecordMembers::ts},
    {"payload", &RecordMembers::payload},
    {"key_error", &RecordMembers::key_error},
    {"payload_error", &RecordMembers::payload_error},
    {"value_size", &RecordMembers::value_size},
});

/// rpk always prints where and when a record was written, and never a null key or an empty list of headers.
bool is_tombstone_from_rpk(const RecordMembers& members) {
  return members.topic && members.partition && members.offset && members.timestamp && members.key != "null" &&
         members.headers != "[]" && !members.has_others;
}

/// Taken as milliseconds, today's epoch seconds would date a record to January 1970, and retention would
/// delete it. A record with an offset has been read from a log, so its timestamp is copied whatever it is.
void refuse_epoch_seconds(Bytes timestamp) {
  constexpr size_t digits_of_seconds = 10;
  if (Bytes rest = timestamp; take_digits(rest).size() == digits_of_seconds)
    fail(ErrorCode::bad_input,
         "the timestamp {} seems to be in seconds; write milliseconds, or put it in quotes", timestamp);
}

class JsonRecordReader {
 public:
  JsonRecordReader(JsonLine& line, HeaderList& headers) : line_(line), headers_(headers) {}

  std::optional<int32_t> read(Record& record) {
    if (!line_.is_object()) fail(ErrorCode::bad_input, "a record must be a JSON object");
    RecordMembers members = sort_out(line_.members());
    if (!members.value && !members.value_base64) adopt_foreign(members);
    if (members.key || members.key_base64) record.key = bytes_in(members.key, members.key_base64, "key");
    record.value = bytes_in(members.value, members.value_base64, "value");
    if (members.timestamp) record.timestamp = timestamp_in(*members.timestamp, record.timestamp);
    if (members.timestamp && !members.offset) refuse_epoch_seconds(*members.timestamp);
    if (members.headers) read_headers(*members.headers);
    if (!members.partition) return std::nullopt;
    return parse_integer<int32_t>(line_.text_of(*members.partition).value_or(""));
  }

 private:
  RecordMembers sort_out(const std::vector<JsonMember>& object) {
    RecordMembers members;
    for (const JsonMember& member : object) {
      const Bytes name = line_.name_of(member);
      const auto* known =
          std::ranges::find_if(member_names, [&](const auto& one) { return one.first == name; });
      if (known == member_names.end()) {
        members.has_others = true;
      } else {
        members.*known->second = member.value;
      }
    }
    return members;
  }

  /// For an object without a value. kcat has other names, and rpk leaves out the value of a tombstone. An
  /// object of somebody's own data must pass for neither, since most of it would be lost.
  void adopt_foreign(RecordMembers& members) {
    if (members.key_error || members.payload_error)
      fail(ErrorCode::bad_input, "kcat could not decode this record, and has left it out; run it without -s");
    if (members.value_size)
      fail(ErrorCode::bad_input, "rpk has left out the value; run it without --meta-only");
    if (members.payload && (members.offset || !members.has_others)) {
      members.value = members.payload;
      if (!members.timestamp) members.timestamp = members.ts;
      has_raw_bytes_ = true;
    } else if (!is_tombstone_from_rpk(members)) {
      fail(ErrorCode::bad_input,
           "the object has no \"value\"; to store JSON lines as they are, leave out --json");
    }
  }

  NullableBytes text_in(Bytes value) {
    if (!has_raw_bytes_) JsonLine::require_utf8(value);
    return line_.text_of(value);
  }

  NullableBytes bytes_in(RecordMembers::Member plain, RecordMembers::Member base64, std::string_view name) {
    const NullableBytes encoded = base64 ? line_.text_of(*base64) : std::nullopt;
    if (!encoded) return plain ? text_in(*plain) : std::nullopt;
    ByteBuffer decoded;
    if (!decode_base64(*encoded, decoded)) fail(ErrorCode::bad_input, "{}_base64 is not base64", name);
    return Bytes(line_.scratch().assign(decoded.view()));
  }

  Timestamp timestamp_in(Bytes value, Timestamp if_null) {
    const NullableBytes text = line_.text_of(value);
    if (!text) return if_null;
    if (!is_json_number(value)) return parse_time_field(*text);
    if (const auto ms = parse_integer<int64_t>(value); ms && *ms >= -1) return from_epoch_ms(*ms);
    const auto ms = parse_real(value);
    if (!ms || *ms < -1 || *ms >= 0x1p63)
      fail(ErrorCode::bad_input, "the timestamp {} is neither -1 nor epoch milliseconds", value);
    return from_epoch_ms(static_cast<int64_t>(*ms));
  }

  static std::vector<JsonMember> members_of(Bytes container) {
    std::vector<JsonMember> members;
    JsonLine::split(container, members);
    return members;
  }

  void add_header(const NullableBytes& key, const NullableBytes& value) {
    if (!key) fail(ErrorCode::bad_input, "a header has no key");
    headers_.add({*key, value});
  }

  void read_headers(Bytes headers) {
    if (headers == "null") return;
    if (headers.starts_with('{')) return read_header_map(headers);
    if (!headers.starts_with('[')) fail(ErrorCode::bad_input, "headers must be a JSON array");
    const std::vector<JsonMember> elements = members_of(headers);
    if (!elements.empty() && elements.front().value.starts_with('"')) return read_header_pairs(elements);
    for (const JsonMember& element : elements) {
      if (!element.value.starts_with('{')) fail(ErrorCode::bad_input, "a header must be a JSON object");
      const RecordMembers header = sort_out(members_of(element.value));
      add_header(bytes_in(header.key, header.key_base64, "key"),
                 bytes_in(header.value, header.value_base64, "value"));
    }
  }

  /// kcat prints ["name", "value", "name", "value"].
  void read_header_pairs(const std::vector<JsonMember>& elements) {
    if (elements.size() % 2 != 0) fail(ErrorCode::bad_input, "the last header has a name and no value");
    for (size_t i = 0; i < elements.size(); i += 2)
      add_header(text_in(elements[i].value), text_in(elements[i + 1].value));
  }

  /// Some versions of kcat print {"name": "value"} or {"name": ["value", "value"]}.
  void read_header_map(Bytes object) {
    for (const JsonMember& member : members_of(object)) {
      const auto values = member.value.starts_with('[') ? members_of(member.value) : std::vector{member};
      for (const JsonMember& one : values) add_header(text_in(member.name), text_in(one.value));
    }
  }

  JsonLine& line_;
  HeaderList& headers_;
  bool has_raw_bytes_ = false;  ///< kcat puts binary keys and values between quotes as they are.
};

}  // namespace

std::optional<int32_t> read_json_record(JsonLine& line, Record& record, HeaderList& headers) {
  return JsonRecordReader(line, headers).read(record);
}

}  // namespace klog
