#include "tests/fuzz/mending.h"

#include "libklog/base/byte_reader.h"
#include "libklog/format/batch.h"
#include "libklog/format/checksum.h"

namespace klog::test {

std::string with_batch_crcs(Bytes batches) {
  std::string mended(batches);
  while (check_batch_prefix(batches) == BatchCheck::good && claimed_batch_size(batches) <= batches.size()) {
    const Batch batch(batches);
    char* start = &mended[mended.size() - batches.size()];
    if (batch.is_legacy()) {
      store_big_endian(start + message_layout::crc, crc32_ieee(batch.bytes().substr(batch_layout::magic)));
    } else {
      BatchEditor(std::span(start, batch.size())).seal();
    }
    batches.remove_prefix(batch.size());
  }
  return mended;
}

std::string with_envelope_crc(Bytes file) {
  constexpr int64_t mark_and_version_bytes = 6;
  ByteReader reader(file);
  reader.bytes(mark_and_version_bytes);
  reader.bytes(reader.get<uint32_t>());
  const Bytes covered = file.substr(0, file.size() - reader.remaining());
  std::string mended(file);
  if (reader.remaining() >= sizeof(uint32_t)) store_big_endian(&mended[covered.size()], crc32c(covered));
  return mended;
}

std::string with_snapshot_crc(Bytes snapshot) {
  ByteReader reader(snapshot);
  reader.bytes(sizeof(int16_t) + sizeof(uint32_t));
  std::string mended(snapshot);
  store_big_endian(&mended[sizeof(int16_t)], crc32c(reader.rest()));
  return mended;
}

}  // namespace klog::test
