#include "libklog/coordinator/groups/heartbeat_check.h"

#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/coordinator/runtime/client_pattern.h"
#include "libklog/group/consumer/assignors.h"
#include "libklog/protocol/api_error.h"

namespace klog {

void check_heartbeat(const std::string& group, const ConsumerHeartbeat& beat) {
  const auto require = [](bool holds, std::string_view rule) {
    if (!holds) refuse(KafkaError::invalid_request, "{}", rule);
  };
  const auto is_blank = [](const std::optional<std::string>& text) { return text && trim(*text).empty(); };
  const Caller& caller = beat.caller;
  require(!trim(caller.member_id).empty(), "the member id is empty");
  require(caller.member_id.size() <= ConsumerGroupKey::max_name_bytes, "the member id is too long");
  require(!trim(group).empty(), "the group id is empty");
  require(!is_blank(caller.instance_id), "the instance id is empty");
  require(!is_blank(beat.rack), "the rack id is empty");
  require(caller.generation >= member_epoch::away, "the member epoch is below -2");
  require(caller.generation != member_epoch::away || caller.instance_id.has_value(),
          "only a static member may leave with the epoch -2");
  if (caller.generation == member_epoch::joining) {
    require(beat.rebalance_timeout_ms.has_value(), "a member that joins must give its rebalance timeout");
    require(beat.owned && beat.owned->empty(), "a member that joins must give an empty list of partitions");
    require(beat.topics || beat.pattern, "a member that joins must give its topics or a pattern");
  }
  if (beat.assignor && *beat.assignor != uniform_assignor && *beat.assignor != range_assignor) {
    refuse(KafkaError::unsupported_assignor, "there is no assignor {}; there are {} and {}",
           quote(*beat.assignor), uniform_assignor, range_assignor);
  }
  if (beat.pattern && caller.generation >= 0) static_cast<void>(ClientPattern(*beat.pattern));
}

}  // namespace klog
