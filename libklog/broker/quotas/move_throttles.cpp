#include "libklog/broker/quotas/move_throttles.h"

#include "libklog/base/text.h"

namespace klog {

MoveThrottles::ReplicaList::ReplicaList(const Properties& settings, std::string_view name) {
  const auto found = settings.find(name);
  if (found == settings.end()) return;
  std::string list = found->second;
  std::erase_if(list, [](char letter) { return letter == '[' || letter == ']' || letter == ' '; });
  has_all_ = list == "*";
  for (const std::string_view item : split(list, ',')) {
    const std::vector<std::string_view> halves = split(item, ':');
    const auto partition = parse_integer<int32_t>(halves.front());
    const auto broker = parse_integer<BrokerId>(halves.back());
    if (halves.size() == 2 && partition && broker) listed_.emplace(*partition, *broker);
  }
}

int64_t MoveThrottles::rate_for(int32_t partition, const PartitionRecord& record) const {
  if (record.target.empty()) return 0;
  int64_t lowest = 0;
  for (const BrokerId broker : record.holders()) {
    const bool is_source = has(record.replicas, broker);
    if (!(is_source ? leaders_ : followers_).contains(partition, broker)) continue;
    const auto rate =
        quotas_.throttle_of(broker, is_source ? leader_throttle_setting : follower_throttle_setting);
    // Kafka's 0 all but stops a move, and the record's would lift the limit.
    if (rate && (lowest == 0 || *rate < lowest)) lowest = std::max<int64_t>(*rate, 1);
  }
  return lowest;
}

}  // namespace klog
