#pragma once

#include <string>

#include "libklog/group/group_records.h"
#include "libklog/group/roster.h"
#include "libklog/storage/partition/partition_writer.h"
#include "libklog/storage/topic/topic_editor.h"

namespace klog {

/// Writes one group's committed offsets on a path; committed_offsets.h reads them. The caller holds the
/// group's lock, and owns the partitions that it commits for. For one thread.
class OffsetStore {
 public:
  /// Creates __consumer_offsets if it is missing. It refuses a cluster's node, where only the coordinator
  /// writes.
  OffsetStore(LogDirectory directory, std::string group, Notify notify = ignore_notice);

  const LogDirectory& directory() const { return directory_; }
  const std::string& group() const { return group_; }
  /// The group's partition of __consumer_offsets.
  const PartitionDirectory& home() const { return home_; }

  /// Stores `offsets` in one batch, after it has made the records below them durable. It leaves out an offset
  /// beyond the end of its partition, which has been cut or deleted since the read. The commit outlives this
  /// process at once, and a power cut after sync().
  /// With `producer_id`, the offsets are a part of that producer's open transaction.
  void commit(const GroupOffsets& offsets, std::optional<int64_t> producer_id = {});
  /// Ends such a transaction.
  void append_marker(const TransactionMarker& marker);
  /// The first step of commit(), for an offset that is stored otherwise. Returns false if it lies beyond the
  /// end.
  bool make_durable_below(const TopicPartition& id, Offset offset);
  /// Deletes the offsets of the partitions that `which` picks. Without a filter it deletes the whole group.
  void forget(const PartitionPredicate& which = {});
  /// Like forget(), for another group that has the same home, as the caller has just replayed it.
  void forget(const std::string& other, const StoredGroup& stored, const PartitionPredicate& which);
  /// Prepares a group without members for local use. It deletes a group that has expired, and dismisses the
  /// members that a stopped server has left, who would otherwise go on from their old positions.
  void take_over();

  void sync() { writer_.sync(); }

 private:
  StoredGroup replay() const;
  void append(BatchBuilder& batch, std::optional<int64_t> producer_id = {});
  void append_sealed(std::span<char> batch);
  void expire_others();

  LogDirectory directory_;
  std::string group_;
  Notify notify_;
  WriteClaim claim_;
  Topic topic_;
  PartitionDirectory home_;
  PartitionWriter writer_;
};

TopicChange offsets_topic_settings();

/// Finds __consumer_offsets in a directory that is no cluster's node, or creates it.
Topic find_or_create_offsets_topic(const LogDirectory& directory, const Notify& notify);
/// Like home_of_group(), for a writer: it finishes an interrupted creation of the partition, and refuses a
/// partition that lies on another of Kafka's brokers.
PartitionDirectory prepare_home_of_group(const LogDirectory& directory, const Topic& offsets,
                                         const std::string& group, const Notify& notify);

/// Gives each of `offsets` the id that its topic has now.
void bind_to_topics(const LogDirectory& directory, GroupOffsets& offsets);

/// Durably deletes every group's offsets in a topic that is about to be deleted, or just has been.
void forget_topic(const LogDirectory& directory, std::string_view topic, const Notify& notify);

}  // namespace klog
