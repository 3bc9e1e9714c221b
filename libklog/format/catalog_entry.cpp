#include "libklog/format/catalog_entry.h"

#include "libklog/base/byte_buffer.h"
#include "libklog/base/byte_reader.h"
#include "libklog/format/envelope.h"

namespace klog {
namespace {

constexpr Envelope catalog_envelope{"KLGC", 1};

}  // namespace

std::string CatalogEntry::encode() const {
  ByteBuffer out;
  for (const int64_t field : {generation, offsets.start.value, offsets.end.value, epoch_ms(newest)})
    out.put<int64_t>(field);
  return catalog_envelope.wrap(out.view());
}

std::optional<CatalogEntry> CatalogEntry::decode(Bytes bytes) {
  const auto payload = catalog_envelope.unwrap(bytes);
  if (!payload) return std::nullopt;
  ByteReader reader(*payload);
  return CatalogEntry{reader.get<int64_t>(),
                      {Offset(reader.get<int64_t>()), Offset(reader.get<int64_t>())},
                      from_epoch_ms(reader.get<int64_t>())};
}

}  // namespace klog
