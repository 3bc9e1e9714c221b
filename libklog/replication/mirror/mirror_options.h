#pragma once

#include <optional>
#include <string>

#include "libklog/base/timestamp.h"
#include "libklog/storage/topic/topic_editor.h"

namespace klog {

struct MirrorOptions {
  bool once = false;
  bool groups = false;
  /// Each partition begins at its first record that is not older than `since`, and ends before its first
  /// record that is not older than `until`. `until` needs `once`.
  std::optional<Timestamp> since = {};
  std::optional<Timestamp> until = {};
  std::optional<int64_t> throttle = {};  ///< Bytes a second.
  std::string name = {};                 ///< Mirrors with different names have positions of their own.

  /// Its `set` holds for each topic at the destination, and its `replicas` for each new one.
  TopicChange topics = {};
  bool adds_partitions = false;  ///< Also to a topic that has not been mirrored into before.
  bool allows_expiry = false;    ///< Copies records that the destination's retention will delete at once.
  bool is_one_way = false;       ///< Copies records that a mirror has brought from the destination too.

  Notify notify = ignore_notice;
  int interrupt = -1;  ///< Once this descriptor is readable, the mirror commits what it has, and returns.
};

}  // namespace klog
