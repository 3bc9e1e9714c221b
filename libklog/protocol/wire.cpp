#include "libklog/protocol/wire.h"

#include <bit>

#include "libklog/base/base64.h"
#include "libklog/base/endian.h"

namespace klog {
namespace {

constexpr std::string_view stand_in_prefix = "klogname";

}  // namespace

Uuid Uuid::parse(std::string_view id) {
  Uuid uuid;
  ByteBuffer decoded;
  if (decode_base64(id, decoded) && decoded.size() == uuid.bytes.size())
    store_bytes(uuid.bytes.data(), decoded.view());
  return uuid;
}

std::string Uuid::text() const {
  ByteBuffer encoded;
  if (*this != Uuid()) append_base64(Bytes(bytes.data(), bytes.size()), encoded, Base64::url);
  return std::string(encoded.view());
}

/// The prefix, and then the name's 64-bit FNV-1a hash.
Uuid Uuid::stand_in_for(std::string_view topic_name) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : topic_name) hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100000001b3;
  Uuid uuid;
  store_bytes(uuid.bytes.data(), stand_in_prefix);
  store_big_endian(uuid.bytes.data() + stand_in_prefix.size(), hash);
  return uuid;
}

Uuid Uuid::without_stand_in() const {
  return Bytes(bytes.data(), bytes.size()).starts_with(stand_in_prefix) ? Uuid() : *this;
}

void Wire::topic(std::string& name) {
  if (!names_topics_by_id_) return field(name);
  Uuid id = writes() ? Uuid::parse(name) : Uuid();
  field(id);
  if (!writes()) name = id.text();
}

template <typename Integer>
void Wire::integer(Integer& value) {
  if (writes()) return out_->put<Integer>(value);
  value = in_.get<Integer>();
}

void Wire::field(int8_t& value) { integer(value); }
void Wire::field(int16_t& value) { integer(value); }
void Wire::field(int32_t& value) { integer(value); }
void Wire::field(int64_t& value) { integer(value); }

void Wire::field(double& value) {
  auto bits = std::bit_cast<int64_t>(value);
  integer(bits);
  value = std::bit_cast<double>(bits);
}

void Wire::field(bool& value) {
  int8_t number = value ? 1 : 0;
  integer(number);
  value = number != 0;
}

void Wire::field(Timestamp& value) {
  int64_t ms = epoch_ms(value);
  integer(ms);
  value = from_epoch_ms(ms);
}

void Wire::field(Uuid& value) {
  if (writes()) return out_->append(Bytes(value.bytes.data(), value.bytes.size()));
  store_bytes(value.bytes.data(), in_.bytes(value.bytes.size()));
}

int64_t Wire::length(int64_t value, size_t classic_bytes) {
  if (flexible_) {
    if (!writes()) return static_cast<int64_t>(in_.unsigned_varint() - 1);
    out_->put_unsigned_varint(value + 1);
  } else if (classic_bytes == sizeof(int16_t)) {
    if (!writes()) return in_.get<int16_t>();
    out_->put<int16_t>(static_cast<int16_t>(value));
  } else {
    if (!writes()) return in_.get<int32_t>();
    out_->put<int32_t>(static_cast<int32_t>(value));
  }
  return value;
}

int64_t Wire::count(int64_t value) {
  value = length(value, sizeof(int32_t));
  if (writes() || value == -1) return value;
  if (static_cast<uint64_t>(value) > in_.remaining()) {
    fail(ErrorCode::damaged, "an array claims {} elements where {} bytes remain", value, in_.remaining());
  }
  if ((elements_left_ -= value) < 0) fail(ErrorCode::too_large, "the message has too many elements");
  return value;
}

NullableBytes Wire::sized_bytes(NullableBytes value, size_t classic_bytes) {
  const int64_t size = length(value ? std::ssize(*value) : -1, classic_bytes);
  if (classic_bytes == sizeof(int16_t) && size > INT16_MAX) {
    fail(ErrorCode::too_large, "a string of {} bytes is too long for Kafka's protocol", size);
  }
  if (!writes()) return in_.nullable_bytes(size);
  out_->append(value.value_or(""));
  return value;
}

// Some strings may be null in a few versions only. There null is read as empty.
void Wire::field(std::string& value) {
  const NullableBytes bytes = sized_bytes(value, sizeof(int16_t));
  if (!writes()) value = bytes.value_or("");
}

void Wire::field(std::optional<std::string>& value) {
  const NullableBytes bytes = sized_bytes(value, sizeof(int16_t));
  if (!writes()) value = bytes;
}

void Wire::field(Blob& value) {
  const NullableBytes bytes = sized_bytes(value.bytes, sizeof(int32_t));
  if (!writes()) value.bytes = bytes.value_or("");
}

void Wire::field(Records& value) {
  if (value.span == nullptr) {
    value.bytes = sized_bytes(value.bytes, sizeof(int32_t)).value_or("");
    return;
  }
  length(value.span->size, sizeof(int32_t));
  splices_.push_back({out_->size(), *value.span});
}

NullableBytes Wire::find_tagged_field(uint32_t tag) const {
  ByteReader ahead = in_;
  for (uint64_t left = ahead.unsigned_varint(); left > 0; --left) {
    const uint64_t found = ahead.unsigned_varint();
    const Bytes bytes = ahead.bytes(static_cast<int64_t>(ahead.unsigned_varint()));
    if (found == tag) return bytes;
  }
  return std::nullopt;
}

void Wire::tagged_fields() {
  if (!flexible_) return;
  if (!writes()) {
    for (uint64_t left = in_.unsigned_varint(); left > 0; --left) {
      in_.unsigned_varint();
      in_.bytes(static_cast<int64_t>(in_.unsigned_varint()));
    }
    return;
  }
  out_->put_unsigned_varint(tags_to_write_.size());
  if (tags_to_write_.empty()) return;
  for (const auto& [tag, bytes] : tags_to_write_) {
    out_->put_unsigned_varint(tag);
    out_->put_unsigned_varint(bytes.size());
    out_->append(bytes.view());
  }
  tags_to_write_.clear();
}

}  // namespace klog
