#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libklog/replication/mirror/mirror_options.h"
#include "libklog/storage/topic/topic.h"

// Decides what a topic at the destination has to look like. Nothing here touches a file or a server.

namespace klog {

struct TopicFacts {
  Topic source = {};
  Properties source_defaults = {};
  std::optional<Topic> destination = {};
  Properties destination_defaults = {};
  bool destination_may_be_kafka = false;
  bool is_mirrored = false;  ///< The destination holds positions of this source.

  // Of the records that are still to be copied.
  std::optional<Timestamp> oldest = {};
  int64_t most_bytes_in_partition = 0;
  Timestamp now = {};
};

struct SettingsPlan {
  bool creates = false;
  TopicChange change = {};  ///< For the creation, or else what is to be altered.
  /// Why nothing may be written. Each is the end of a sentence about the topic, and names a way out.
  std::vector<std::string> refusals = {};

  bool alters() const { return !creates && (change.partitions || !change.set.empty()); }
};

SettingsPlan plan_settings(const TopicFacts& facts, const MirrorOptions& options);

/// The source's values of the settings that a topic with `own` would inherit to its harm: it would delete
/// sooner than the source, refuse its batches, or replace their timestamps.
Properties shield_from_defaults(const TopicFacts& facts, const Properties& own, const Properties& defaults);

}  // namespace klog
