#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "libklog/base/timestamp.h"
#include "libklog/base/types.h"

namespace klog {

/// An entry of klog.segments: a segment as it was when it was closed. Retention and compaction only take
/// records away, so it stays true that none of these offsets has a timestamp above `newest`.
struct CatalogEntry {
  static constexpr size_t size = 46;

  int64_t generation = 0;  ///< The entry is void in any other.
  OffsetRange offsets;
  Timestamp newest = no_timestamp;

  std::string encode() const;
  /// Nothing if it is torn or damaged.
  static std::optional<CatalogEntry> decode(Bytes bytes);
};

}  // namespace klog
