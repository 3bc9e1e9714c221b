#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libklog/base/types.h"

namespace klog {

/// The records that a partition had at one moment. The default covers all records.
struct ErasureBound {
  Offset end = Offset::max();
  /// A cluster's next leader may give the last offsets below `end` to later records, but in a later epoch.
  LeaderEpoch epoch = LeaderEpoch::max();

  bool covers(Offset offset, LeaderEpoch its_epoch) const { return offset < end && its_epoch <= epoch; }
  bool operator==(const ErasureBound&) const = default;
};

/// The order to remove the values that one key had in one partition. It does not hold the key.
struct Erasure {
  static constexpr size_t hash_bytes = 32;

  std::string salt;
  std::string key_hash;  ///< The SHA-256 of the salt followed by the key.
  ErasureBound bound = {};
  /// The generation of the log when it was found to hold no such value. Nothing until then.
  std::optional<int64_t> done_in = {};

  bool operator==(const Erasure&) const = default;
};

/// The content of klog.erasures: every erasure that has reached a partition, oldest first.
struct ErasureList {
  std::string topic_id = {};
  std::vector<Erasure> erasures = {};

  std::string encode() const;
  /// Throws an ErrorCode::damaged, or an ErrorCode::unsupported for a newer version.
  static ErasureList decode(Bytes file);

  bool operator==(const ErasureList&) const = default;
};

}  // namespace klog
