#include "libklog/storage/transaction/state_topic.h"

#include "libklog/base/escape.h"
#include "libklog/storage/partition/slot_state.h"
#include "libklog/storage/topic/node_file.h"

namespace klog {

/// The segments are small, because only closed segments are compacted, and a coordinator replays them all.
TopicChange transaction_topic_settings() {
  return {.partitions = transaction_state_partition_count,
          .set = {{"cleanup.policy", "compact"}, {"segment.bytes", "256K"}, {"flush.on.ack", "true"}}};
}

Topic find_or_create_transaction_topic(const LogDirectory& directory, const Notify& notify) {
  refuse_on_cluster_node(directory);
  if (auto topic = directory.find_topic(transaction_state_topic)) return std::move(*topic);
  TopicEditor editor(directory, notify);
  if (auto topic = directory.find_topic(transaction_state_topic)) return std::move(*topic);
  return editor.create(transaction_state_topic, transaction_topic_settings());
}

PartitionDirectory prepare_home_of_transaction(const LogDirectory& directory, const Topic& states,
                                               std::string_view transactional_id, const Notify& notify) {
  PartitionDirectory home = home_of_transaction(directory, states, transactional_id);
  if (!states.has_partition(home.id().partition)) {
    fail(ErrorCode::unsupported, "the transactions of {} belong in {}, which another broker has",
         quote(transactional_id), home.id());
  }
  if (!directory.fs().exists(home.directory()))
    TopicEditor(directory, notify).complete(states, home.id().partition);
  return home;
}

}  // namespace klog
