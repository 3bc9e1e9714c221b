#pragma once

#include <set>

#include "libklog/broker/quotas/quota_table.h"
#include "libklog/format/properties.h"
#include "libklog/metadata/model/partition_record.h"

namespace klog {

// The settings of a topic that name the replicas to which the brokers' throttles apply.
constexpr std::string_view throttled_leaders_setting = "leader.replication.throttled.replicas";
constexpr std::string_view throttled_followers_setting = "follower.replication.throttled.replicas";

/// Turns Kafka's throttles for the partitions of one topic into the one rate that a move has in klog.
class MoveThrottles {
 public:
  /// `quotas` must outlive this object.
  MoveThrottles(const QuotaTable& quotas, const Properties& topic_settings)
      : quotas_(quotas),
        leaders_(topic_settings, throttled_leaders_setting),
        followers_(topic_settings, throttled_followers_setting) {}

  /// The value for PartitionRecord::throttle: the lowest rate among the listed replicas that the move may
  /// copy from, and the listed ones that it adds. It is 0 if none has a rate, or the partition is not moving.
  int64_t rate_for(int32_t partition, const PartitionRecord& record) const;

 private:
  /// A setting such as "0:1,0:2,1:3", or "*" for all.
  class ReplicaList {
   public:
    ReplicaList(const Properties& settings, std::string_view name);

    bool contains(int32_t partition, BrokerId broker) const {
      return has_all_ || listed_.contains({partition, broker});
    }

   private:
    bool has_all_ = false;
    std::set<std::pair<int32_t, BrokerId>> listed_;
  };

  const QuotaTable& quotas_;
  ReplicaList leaders_;
  ReplicaList followers_;
};

}  // namespace klog
