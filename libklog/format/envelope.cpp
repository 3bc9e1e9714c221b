#include "libklog/format/envelope.h"

#include "libklog/base/byte_buffer.h"
#include "libklog/base/byte_reader.h"
#include "libklog/format/checksum.h"

namespace klog {

std::string Envelope::wrap(Bytes payload) const {
  ByteBuffer out(mark);
  out.put<int16_t>(version);
  out.put<uint32_t>(payload.size());
  out.append(payload);
  out.put<uint32_t>(crc32c(out.view()));
  return std::string(out.view());
}

std::optional<Bytes> Envelope::unwrap(Bytes bytes) const {
  if (!bytes.starts_with(mark) || bytes.size() < mark.size() + sizeof(int16_t) + sizeof(uint32_t))
    return std::nullopt;
  ByteReader reader(bytes.substr(mark.size()));
  const auto found_version = reader.get<int16_t>();
  const auto length = reader.get<uint32_t>();
  if (reader.remaining() < length + sizeof(uint32_t)) return std::nullopt;
  const Bytes payload = reader.bytes(length);
  const Bytes covered = bytes.substr(0, bytes.size() - reader.remaining());
  if (reader.get<uint32_t>() != crc32c(covered)) return std::nullopt;
  check_format_version(found_version, version);
  return payload;
}

void check_format_version(int64_t found, int64_t known) {
  if (found > known) {
    fail(ErrorCode::unsupported,
         "a newer klog wrote this, in format version {}; this one reads up to {}, so upgrade it", found,
         known);
  }
}

}  // namespace klog
