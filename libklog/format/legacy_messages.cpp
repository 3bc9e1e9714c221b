#include "libklog/format/legacy_messages.h"

#define XXH_INLINE_ALL  // One small call is not worth loading a library.
#include <xxhash.h>

#include <string>

namespace klog {
namespace {

Record record_of(const Batch& message) {
  const size_t key_at = message_layout::timestamp + (message.magic() == 1 ? sizeof(int64_t) : 0);
  ByteReader reader(message.bytes().substr(key_at));
  Record record{.offset = message.base_offset(), .timestamp = message.max_timestamp()};
  record.key = reader.nullable_bytes(reader.get<int32_t>());
  record.value = reader.nullable_bytes(reader.get<int32_t>());
  if (!reader.empty()) fail(ErrorCode::damaged, "{} bytes follow the message's value", reader.remaining());
  return record;
}

/// In v0, Kafka computed an LZ4 frame's header checksum over the wrong bytes, and liblz4 refuses the frame.
std::string with_right_header_checksum(Bytes frame) {
  constexpr size_t flags_at = 4;
  constexpr char has_content_size = 0x08;
  ByteReader reader(frame);
  reader.bytes(flags_at);
  const bool sized = (reader.get<int8_t>() & has_content_size) != 0;
  reader.bytes(sized ? 10 : 2);
  const size_t checksum_at = frame.size() - reader.remaining() - 1;
  std::string mended(frame);
  mended[checksum_at] = static_cast<char>(XXH32(&frame[flags_at], checksum_at - flags_at, 0) >> 8);
  return mended;
}

/// Checks a wrapper's messages, and returns the offset that the last one stores.
Offset last_inner_offset(Bytes messages) {
  if (messages.empty()) fail(ErrorCode::damaged, "the compressed message is empty");
  Offset last(-1);
  while (!messages.empty()) {
    if (const BatchCheck check = check_batch(messages); check != BatchCheck::good) {
      fail(ErrorCode::damaged, "inside the compressed message, {}", describe(check));
    }
    const Batch message(messages);
    if (!message.is_legacy() || message.codec() != Codec::none || message.base_offset() <= last) {
      fail(ErrorCode::damaged, "the compressed message holds messages that are nested or out of order");
    }
    last = message.base_offset();
    messages.remove_prefix(message.size());
  }
  return last;
}

}  // namespace

LegacyMessages::LegacyMessages(const Batch& outer, ByteBuffer& inflated) : rest_(outer.bytes()) {
  if (outer.codec() == Codec::none) return;
  const Bytes payload = record_of(outer).value.value_or("");
  if (outer.magic() == 0 && outer.codec() == Codec::lz4) {
    decompress(Codec::lz4, with_right_header_checksum(payload), inflated);
  } else {
    decompress(outer.codec(), payload, inflated);
  }
  rest_ = inflated.view();
  if (outer.has_log_append_time()) append_time_ = outer.max_timestamp();

  // v0 stores absolute offsets inside, v1 relative ones. Some producers left a v1 wrapper's offset at 0.
  const int64_t difference = outer.last_offset() - last_inner_offset(rest_);
  if (outer.magic() == 1 && outer.last_offset() == Offset(0)) return;
  if (difference < 0 || (outer.magic() == 0 && difference != 0)) {
    fail(ErrorCode::damaged, "the compressed message's offset does not fit the offsets inside it");
  }
  offset_shift_ = difference;
}

bool LegacyMessages::next(Record& record) {
  if (rest_.empty()) return false;
  const Batch message(rest_);
  rest_.remove_prefix(message.size());
  record = record_of(message);
  record.offset += offset_shift_;
  record.timestamp = append_time_.value_or(record.timestamp);
  return true;
}

}  // namespace klog
