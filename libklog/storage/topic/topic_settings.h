#pragma once

#include <cstdint>
#include <optional>

#include "libklog/base/units.h"
#include "libklog/format/codec.h"
#include "libklog/format/properties.h"

namespace klog {

/// The settings that klog acts on, with their types. setting_catalog.h has all their names and defaults.
struct TopicSettings {
  /// What `given` leaves out takes the built-in default. Its values have passed normalize_setting().
  explicit TopicSettings(const Properties& given = {});

  // Writing.
  int64_t segment_bytes;
  Duration segment_age;
  Duration segment_jitter;
  int64_t segment_index_bytes;
  int64_t index_interval_bytes;
  int64_t max_message_bytes;
  std::optional<Compression> compression;  ///< Nothing leaves it to the producer.
  bool log_append_time;
  Duration max_timestamp_behind;
  Duration max_timestamp_ahead;
  bool flush_on_ack;  ///< Whether a replica syncs before it acknowledges.

  // Retention, if `deletes`.
  bool deletes;
  std::optional<Duration> retention;
  std::optional<int64_t> retention_bytes;

  // Compaction, if `compacts`.
  bool compacts;
  Duration delete_retention;
  double min_dirty_ratio;
  Duration min_compaction_lag;
  Duration max_compaction_lag;
};

}  // namespace klog
