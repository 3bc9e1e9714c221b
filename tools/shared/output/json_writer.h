#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "libklog/base/byte_buffer.h"
#include "libklog/format/record.h"

namespace klog {

void append_decimal(int64_t number, ByteBuffer& out);

/// Writes JSON on one line, and puts in the commas.
class JsonWriter {
 public:
  explicit JsonWriter(ByteBuffer& out) : out_(out) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }

  /// Of the member whose value comes next. It needs no escapes.
  JsonWriter& name(std::string_view text);

  JsonWriter& null() { return raw("null"); }
  JsonWriter& boolean(bool value) { return raw(value ? "true" : "false"); }
  JsonWriter& number(int64_t value);
  /// Bytes that are not UTF-8 show as \xNN.
  JsonWriter& string(Bytes text);
  /// A value that is JSON already.
  JsonWriter& raw(std::string_view json);

  /// A whole member that keeps any bytes: `name` with a string or null, or else `name`_base64.
  JsonWriter& bytes_member(std::string_view member, const NullableBytes& bytes);
  /// The members "offset", "timestamp", "key", "value" and "headers".
  JsonWriter& record_members(const Record& record);
  /// A line for each record: `opening`, which begins an object and ends with a member, then record_members().
  void record_lines(Bytes opening, std::span<const Record> records);

 private:
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  void separate();
  [[nodiscard]] bool try_string(Bytes text);

  ByteBuffer& out_;
  bool needs_comma_ = false;
};

}  // namespace klog
