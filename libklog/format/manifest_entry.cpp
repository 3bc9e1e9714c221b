#include "libklog/format/manifest_entry.h"

#include "libklog/base/byte_buffer.h"
#include "libklog/base/byte_reader.h"
#include "libklog/base/endian.h"
#include "libklog/format/envelope.h"

namespace klog {
namespace {

constexpr Envelope manifest_envelope{"KLGM", 1};
constexpr size_t manifest_payload_position = 10;

}  // namespace

std::string ManifestEntry::encode() const {
  ByteBuffer out;
  out.put<int64_t>(offsets.start.value);
  out.put<int64_t>(offsets.end.value);
  out.put<int16_t>(after_kafka ? 1 : 0);
  return manifest_envelope.wrap(out.view());
}

std::optional<ManifestEntry> ManifestEntry::decode(Bytes bytes) {
  const auto payload = manifest_envelope.unwrap(bytes);
  if (!payload) return std::nullopt;
  ByteReader reader(*payload);
  return ManifestEntry{{Offset(reader.get<int64_t>()), Offset(reader.get<int64_t>())},
                       reader.get<int16_t>() != 0};
}

std::optional<Offset> ManifestEntry::claimed_base(Bytes bytes) {
  if (!bytes.starts_with(manifest_envelope.mark)) return std::nullopt;
  return Offset(load_big_endian<int64_t>(bytes.data() + manifest_payload_position));
}

}  // namespace klog
