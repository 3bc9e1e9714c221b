#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace klog {

/// The beginning of all transactional ids and keys of mirrors.
constexpr std::string_view mirror_prefix = "klog-mirror";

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
  /// The name comes last, so the key without a name is the beginning of the keys with any.
  std::string position_key(int32_t partition) const {
    return fmt::format("{}:{}:{}:{}:{}", mirror_prefix, destination.topic, source.id, partition, name);
  }
  MirrorRoute opposite() const { return {destination, source}; }
};

inline std::string mirror_page_key(std::string_view position_key, int64_t number) {
  return fmt::format("{}#{}{}", mirror_prefix, number, position_key.substr(mirror_prefix.size()));
}

}  // namespace klog
