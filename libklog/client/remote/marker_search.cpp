#include "libklog/client/remote/marker_search.h"

#include "libklog/client/remote/remote_cursor.h"
#include "libklog/format/control_record.h"

namespace klog {
namespace {

std::optional<bool> search_partition(Cluster& cluster, int64_t producer_id, const TopicPartition& id,
                                     Offset expected) {
  const ConsumerOptions options{.isolation = Isolation::uncommitted};
  RemoteCursor cursor(cluster, id, options);
  cursor.seek(expected);
  return cluster.retrying([&]() -> std::optional<bool> {
    cursor.find_end();
    while (const auto fetched = cursor.next()) {
      const Batch& batch = fetched->batch;
      // The marker may have lain in a gap, and the next would be that of a later transaction.
      if (batch.base_offset() > expected) return std::nullopt;
      expected = batch.next_offset();
      if (!batch.is_control() || batch.producer().id != producer_id) continue;
      const auto marker = decode_marker(batch);
      return marker ? std::optional(marker->type == ControlType::commit) : std::nullopt;
    }
    if (cursor.position() > expected) return std::nullopt;
    throw RetriableError(fmt::format("{}: the transaction has no marker yet", id));
  });
}

}  // namespace

std::optional<bool> has_committed(Cluster& cluster, int64_t producer_id,
                                  const std::map<TopicPartition, Offset>& offsets) {
  // A partition without a leader must not hide what another can tell, so each first gets a short try.
  for (const Duration length : {patience_for_election, cluster.options().request_timeout}) {
    Patience patience{length};
    bool is_worth_waiting = false;
    for (const auto& entry : offsets) {
      std::optional<bool> outcome;
      const auto search = [&] {
        outcome = search_partition(cluster, producer_id, entry.first, entry.second);
      };
      best_effort("the caller reports that the outcome is unknown",
                  [&] { is_worth_waiting |= cluster.try_for(patience, search).has_value(); });
      if (outcome) return outcome;
    }
    if (!is_worth_waiting) break;
  }
  return std::nullopt;
}

}  // namespace klog
