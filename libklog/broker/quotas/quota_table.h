#pragma once

#include <map>
#include <optional>
#include <string>

#include "libklog/base/types.h"

namespace klog {

/// Bytes a second, by Kafka's names for what they limit.
using QuotaRates = std::map<std::string, int64_t, std::less<>>;

/// Whom a quota is for. A part without a value is left out, and an empty name stands for the default.
struct QuotaEntity {
  std::optional<std::string> user = {};
  std::optional<std::string> client = {};

  auto operator<=>(const QuotaEntity&) const = default;
};

// The settings of a broker with which kafka-reassign-partitions limits a move.
constexpr std::string_view leader_throttle_setting = "leader.replication.throttled.rate";
constexpr std::string_view follower_throttle_setting = "follower.replication.throttled.rate";
/// A broker has one log directory, so this one never has anything to limit.
constexpr std::string_view log_dir_throttle_setting = "replica.alter.log.dirs.io.max.bytes.per.second";

constexpr bool is_throttle_setting(std::string_view name) {
  return name == leader_throttle_setting || name == follower_throttle_setting ||
         name == log_dir_throttle_setting;
}

/// The content of klog.quotas: the quotas of clients, and the brokers' throttles for moves.
struct QuotaTable {
  /// The quota that holds for one client.
  struct Match {
    int64_t rate = 0;
    // Clients share the quota if they are equal in the parts that its entity has.
    bool is_by_user = false;
    bool is_by_client = false;
  };

  std::map<QuotaEntity, QuotaRates> clients = {};
  /// By the broker's id in decimal. The empty name has the defaults for all brokers.
  std::map<std::string, QuotaRates> brokers = {};

  /// A line that cannot be read is an ErrorCode::bad_input, which names the file.
  static QuotaTable decode(Bytes file);
  std::string encode() const;

  /// Finds the most specific entity that has the quota `name`, in Kafka's order.
  std::optional<Match> match(std::string_view name, const std::string& user, const std::string& client) const;
  /// A broker's own value of a throttle setting, or else the default.
  std::optional<int64_t> throttle_of(int32_t broker, std::string_view setting) const;

  bool operator==(const QuotaTable&) const = default;
};

}  // namespace klog
