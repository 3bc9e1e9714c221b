#pragma once

#include <optional>
#include <string>

#include "libklog/base/byte_buffer.h"
#include "libklog/base/byte_reader.h"
#include "libklog/base/escape.h"
#include "libklog/base/timestamp.h"

// The fields of the keys and values in Kafka's internal topics.

namespace klog::record_fields {

/// Reads Kafka's strings and arrays. In a flexible version their lengths are varints, one too high.
class FieldReader : public ByteReader {
 public:
  using ByteReader::ByteReader;

  /// For a structure in a tagged field, which has no version of its own.
  static FieldReader of_flexible(Bytes bytes) {
    FieldReader fields(bytes);
    fields.flexible_ = true;
    return fields;
  }

  /// Reads the version with which a value begins. `flexible` is the one flexible version, and the newest.
  int16_t value_version(int16_t flexible) {
    const auto version = get<int16_t>();
    if (version < 0) fail(ErrorCode::damaged, "the value's version is {}", version);
    if (version > flexible)
      fail(ErrorCode::unsupported, "the value has version {}, and klog reads up to {}", version, flexible);
    flexible_ = version == flexible;
    return version;
  }

  std::string string() { return std::string(bytes(length<int16_t>())); }
  std::optional<std::string> nullable_string() {
    return std::optional<std::string>(nullable_bytes(length<int16_t>()));
  }
  std::string blob() { return std::string(nullable_bytes(length<int32_t>()).value_or("")); }
  int64_t count() { return length<int32_t>(); }
  Timestamp time() { return from_epoch_ms(get<int64_t>()); }

  /// Calls `visit` with the tag of each tagged field, and a reader of its bytes.
  template <typename Visit>
  void for_each_tagged_field(Visit visit) {
    for (uint64_t left = flexible_ ? unsigned_varint() : 0; left > 0; --left) {
      const uint64_t tag = unsigned_varint();
      visit(tag, ByteReader(bytes(static_cast<int64_t>(unsigned_varint()))));
    }
  }
  void skip_tagged_fields() {
    for_each_tagged_field([](uint64_t /*tag*/, const ByteReader& /*field*/) {});
  }

 private:
  template <typename Fixed>
  int64_t length() {
    return flexible_ ? static_cast<int64_t>(unsigned_varint() - 1) : get<Fixed>();
  }

  bool flexible_ = false;
};

// These write the versions that are not flexible.

inline void put_string(std::string_view text, ByteBuffer& out) {
  if (text.size() > INT16_MAX) fail(ErrorCode::too_large, "{} is longer than 32767 bytes", quote(text));
  out.put<int16_t>(static_cast<int16_t>(text.size()));
  out.append(text);
}

inline void put_nullable_string(const std::optional<std::string>& text, ByteBuffer& out) {
  text ? put_string(*text, out) : out.put<int16_t>(-1);
}

inline void put_count(size_t count, ByteBuffer& out) { out.put<int32_t>(static_cast<int32_t>(count)); }

}  // namespace klog::record_fields
