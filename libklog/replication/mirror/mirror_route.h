#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "libklog/base/types.h"

namespace klog {

/// The beginning of all transactional ids and keys of mirrors.
constexpr std::string_view mirror_prefix = "klog-mirror";

/// The beginning of the keys of all positions in one partition of a destination.
inline std::string mirror_keys_into(const TopicPartition& id) {
  return fmt::format("{}:{}:{}:", mirror_prefix, id.topic, id.partition);
}

/// A source topic and its destination. It names their transactional id, and their keys in __klog_positions.
struct MirrorRoute {
  struct End {
    std::string topic = {};
    std::string id = {};  ///< The topic's id, or its path or URL if it has none.
  };

  End source = {};
  End destination = {};
  std::string name = {};  ///< MirrorOptions::name.

  std::string transactional_id() const {
    return fmt::format("{}:{}:{}:{}", mirror_prefix, destination.topic, source.id, name);
  }
  std::string position_key(int32_t partition) const {
    return fmt::format("{}{}:{}", mirror_keys_into({destination.topic, partition}), source.id, name);
  }
};

inline std::string mirror_page_key(std::string_view position_key, int64_t number) {
  return fmt::format("{}#{}{}", mirror_prefix, number, position_key.substr(mirror_prefix.size()));
}

}  // namespace klog
