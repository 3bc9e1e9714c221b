#include "libklog/format/position_record.h"

#include "libklog/base/byte_buffer.h"
#include "libklog/base/byte_reader.h"
#include "libklog/format/checksum.h"
#include "libklog/format/envelope.h"

namespace klog {
namespace {

constexpr Envelope position_envelope{"KLGO", 1};

}  // namespace

StoredPosition StoredPosition::decode(Bytes value) {
  const std::optional<Bytes> payload = position_envelope.unwrap(value);
  if (!payload) fail(ErrorCode::damaged, "the value is not a position");
  ByteReader reader(*payload);
  const Offset offset(reader.get<int64_t>());
  const auto fingerprint = reader.get<uint64_t>();
  return {std::string(reader.bytes(reader.varint())), offset, fingerprint};
}

std::string StoredPosition::encode() const {
  ByteBuffer payload;
  payload.put<int64_t>(offset.value);
  payload.put<uint64_t>(fingerprint);
  payload.put_varint(std::ssize(token));
  payload.append(token);
  return position_envelope.wrap(payload.view());
}

uint64_t fingerprint_of(const Record& record) {
  ByteBuffer parts;
  parts.put<int64_t>(epoch_ms(record.timestamp));
  parts.put<uint64_t>(xxh3(record.key.value_or("")));
  parts.put<uint64_t>(xxh3(record.value.value_or("")));
  return xxh3(parts.view());
}

}  // namespace klog
