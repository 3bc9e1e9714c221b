#pragma once

#include <string>
#include <string_view>

#include "libklog/base/types.h"
#include "libklog/format/record.h"

// The records of __klog_positions. A worker's key is the transactional id that has written it.

namespace klog {

constexpr std::string_view positions_topic = "__klog_positions";

/// How far a partition of another directory or cluster has been turned into output here.
struct StoredPosition {
  /// The position counts only while the group's commit at the source has this metadata.
  std::string token;
  Offset offset{0};  ///< The offset of the next record to read.
  /// Of the record just before `offset`. It tells whether the source has been restored and written anew.
  uint64_t fingerprint = 0;

  /// Other bytes are an ErrorCode::damaged, and a newer version is an ErrorCode::unsupported.
  static StoredPosition decode(Bytes value);
  std::string encode() const;
  bool operator==(const StoredPosition&) const = default;
};

/// A hash of the record's timestamp, key and value.
uint64_t fingerprint_of(const Record& record);

}  // namespace klog
