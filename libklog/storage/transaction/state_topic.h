#pragma once

#include "libklog/storage/topic/topic_editor.h"

// Creates __transaction_state and its partitions in a directory that is no cluster's node.

namespace klog {

TopicChange transaction_topic_settings();

Topic find_or_create_transaction_topic(const LogDirectory& directory, const Notify& notify);

/// Returns the partition of `states` that takes the records of a transactional id, and creates its directory
/// at the first use. It refuses a partition that lies on another of Kafka's brokers.
PartitionDirectory prepare_home_of_transaction(const LogDirectory& directory, const Topic& states,
                                               std::string_view transactional_id, const Notify& notify);

}  // namespace klog
