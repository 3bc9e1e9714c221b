#include "libklog/storage/replica/replica_standing.h"

#include "libklog/storage/partition/log_bounds.h"
#include "libklog/storage/replica/epoch_history.h"

namespace klog {

ReplicaStanding inspect_replica(const Partition& partition, const std::string& topic_id) {
  using enum ReplicaStanding::Kind;
  ReplicaStanding standing{.kind = damaged};
  unless_error(ErrorCode::damaged, [&] {
    const PartitionState state = partition.state();
    const LogEnd end = find_log_end(partition);
    standing.end = end.offset;
    standing.last_epoch = read_epoch_history(partition, end.offset).last_epoch();
    if (state.topic_id.empty()) {
      standing.kind = absent;
    } else if (state.topic_id != topic_id) {
      standing.kind = foreign;
    } else if (!state.sync_failed && !end.damaged) {
      standing.kind = partition.hint(state) ? intact : unsure;
    }
  });
  return standing;
}

}  // namespace klog
