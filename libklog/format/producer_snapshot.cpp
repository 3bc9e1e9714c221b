#include "libklog/format/producer_snapshot.h"

#include "libklog/base/byte_buffer.h"
#include "libklog/base/byte_reader.h"
#include "libklog/format/checksum.h"

namespace klog {
namespace {

constexpr int16_t snapshot_version = 1;

ProducerSnapshotEntry read_entry(ByteReader& reader) {
  ProducerSnapshotEntry entry;
  entry.producer_id = reader.get<int64_t>();
  entry.epoch = reader.get<int16_t>();
  entry.last_sequence = reader.get<int32_t>();
  entry.last_offset = Offset(reader.get<int64_t>());
  entry.offset_delta = reader.get<int32_t>();
  entry.timestamp = from_epoch_ms(reader.get<int64_t>());
  entry.coordinator_epoch = reader.get<int32_t>();
  if (const auto first = reader.get<int64_t>(); first >= 0) entry.open_transaction = Offset(first);
  return entry;
}

void put_entry(const ProducerSnapshotEntry& entry, ByteBuffer& out) {
  out.put<int64_t>(entry.producer_id);
  out.put<int16_t>(entry.epoch);
  out.put<int32_t>(entry.last_sequence);
  out.put<int64_t>(entry.last_offset.value);
  out.put<int32_t>(entry.offset_delta);
  out.put<int64_t>(epoch_ms(entry.timestamp));
  out.put<int32_t>(entry.coordinator_epoch);
  out.put<int64_t>(entry.open_transaction.value_or(Offset(-1)).value);
}

}  // namespace

ProducerSnapshot decode_producer_snapshot(Bytes file) {
  ByteReader reader(file);
  if (const auto version = reader.get<int16_t>(); version != snapshot_version) {
    fail(ErrorCode::damaged, "the snapshot's version is {}, not {}", version, snapshot_version);
  }
  const auto crc = reader.get<uint32_t>();
  if (crc != crc32c(reader.rest())) fail(ErrorCode::damaged, "the snapshot's CRC does not match");
  ProducerSnapshot snapshot;
  for (auto left = reader.get<int32_t>(); left > 0; --left) snapshot.push_back(read_entry(reader));
  if (!reader.empty()) fail(ErrorCode::damaged, "{} bytes follow the last producer", reader.remaining());
  return snapshot;
}

std::string encode_producer_snapshot(const ProducerSnapshot& snapshot) {
  ByteBuffer body;
  body.put<int32_t>(static_cast<int32_t>(snapshot.size()));
  for (const ProducerSnapshotEntry& entry : snapshot) put_entry(entry, body);
  ByteBuffer file;
  file.put<int16_t>(snapshot_version);
  file.put<uint32_t>(crc32c(body.view()));
  file.append(body.view());
  return std::string(file.view());
}

}  // namespace klog
