#pragma once

#include <optional>
#include <string>

#include "libklog/base/types.h"

namespace klog {

/// An entry of klog.manifest: a closed segment that the log must have.
struct ManifestEntry {
  /// A divisor of the sector size, so that a power cut tears no entry.
  static constexpr size_t size = 32;

  OffsetRange offsets;  ///< From the segment's base to its successor's, when the entry was written.
  /// Whether the partition had Kafka's partition.metadata then. If that file has appeared since, a broker has
  /// had the partition, and the entry is void.
  bool after_kafka = false;

  std::string encode() const;
  /// Nothing if the bytes are blank or damaged.
  static std::optional<ManifestEntry> decode(Bytes bytes);
  /// The base offset that `size` bytes claim, without a look at their checksum. Nothing if they are blank.
  static std::optional<Offset> claimed_base(Bytes bytes);

  bool operator==(const ManifestEntry&) const = default;
};

}  // namespace klog
