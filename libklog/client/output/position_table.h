#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "libklog/format/batch.h"
#include "libklog/format/record_decoder.h"

namespace klog {

/// The committed value of each key of __klog_positions, replayed from all its batches and markers.
class PositionTable {
 public:
  /// Keys that do not begin with `prefix` are left out.
  explicit PositionTable(std::string prefix = {}) : prefix_(std::move(prefix)) {}

  void replay(const Batch& batch);
  /// Takes a value that the caller has just committed, so that it shows before its marker has been read.
  void put(const std::string& key, std::optional<std::string> value);

  /// Returns nothing for a key that is unknown or has a tombstone.
  std::optional<std::string> find(const std::string& key) const;
  /// Like find(), but a value whose transaction has no marker yet comes first.
  std::optional<std::string> find_latest(const std::string& key) const;
  /// The keys with this beginning for which find_latest() may have a value.
  std::set<std::string> keys_from(const std::string& prefix) const;

 private:
  struct Pending {
    int64_t producer_id;
    std::optional<std::string> value;
  };

  void end_transaction(int64_t producer_id, bool commits);

  std::string prefix_;
  RecordDecoder decoder_;
  std::map<std::string, std::string> committed_;
  /// The values that wait for their marker. A key belongs to one transactional id, which has one transaction
  /// at a time. So a later record of the key replaces a value whose marker compaction has removed between two
  /// reads, and the producer's next marker cannot commit that value.
  std::map<std::string, Pending> pending_;
};

}  // namespace klog
