#pragma once

#include <functional>

#include "libklog/format/batch_builder.h"
#include "libklog/group/offsets_log.h"

// Makes the records of __consumer_offsets, for local members and for a server's coordinator alike.

namespace klog {

using PartitionPredicate = std::function<bool(const TopicPartition&)>;

/// A commit without a time gets the present one.
void add_commit(BatchBuilder& batch, const std::string& group, const TopicPartition& id,
                const Commit& commit);
/// Stores the metadata with the present time.
void add_metadata(BatchBuilder& batch, const std::string& group, GroupMetadata metadata);
/// Deletes the metadata of a classic group, if there is any.
void delete_metadata(BatchBuilder& batch, const std::string& group, const StoredGroup& stored);
/// Deletes the records of the consumer protocol, if there are any.
void delete_consumer_records(BatchBuilder& batch, const std::string& group, const StoredGroup& stored);
/// Deletes the offsets of the partitions that `which` picks. Without a filter it deletes the whole group.
void add_tombstones(BatchBuilder& batch, const std::string& group, const StoredGroup& stored,
                    const PartitionPredicate& which = {});

}  // namespace klog
