#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "libklog/format/properties.h"

namespace klog {

/// Where the settings of a topic that is or was a copy come from.
struct CopiedSettings {
  Properties of_source = {};  ///< With the defaults that the topic inherits there.
  Properties set_here = {};
  bool keeps_old = true;  ///< The source's retention deletes nothing here, not even after a promotion.
};

/// What a log directory knows of one topic.
struct Topic {
  std::string name;
  std::string id = {};  ///< Tells it from an earlier topic of the same name. Old brokers have none.
  std::vector<int32_t> partitions = {};  ///< Rising. A broker's directory may hold only some of a topic's.
  Properties settings = {};              ///< Its own, without any defaults.
  /// False for a topic that Kafka made: its settings live in the cluster, so nobody here knows what it may
  /// lose.
  bool has_policy = true;
  /// Only for a topic that is or was a copy. Then `settings` holds the source's too.
  std::optional<CopiedSettings> copied = {};

  bool has_partition(int32_t number) const { return std::ranges::binary_search(partitions, number); }
  int32_t partition_count() const { return partitions.empty() ? 0 : partitions.back() + 1; }
  void set_partition_count(int32_t count) {
    partitions.clear();
    for (int32_t number = 0; number < count; ++number) partitions.push_back(number);
  }
};

}  // namespace klog
