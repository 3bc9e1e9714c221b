#include "libklog/format/checksum.h"

#include <isa-l/crc.h>
#include <xxhash.h>

namespace klog {

uint32_t crc32c(Bytes bytes) {
  // ISA-L only reads the buffer, and leaves the final inversion to its caller.
  auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  return ~crc32_iscsi(data, static_cast<int>(bytes.size()), ~0U);
}

uint32_t crc32_ieee(Bytes bytes) {
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

uint64_t xxh3(Bytes bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace klog
