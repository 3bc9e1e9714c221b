#include "libklog/group/group_records.h"

namespace klog {

void add_commit(BatchBuilder& batch, const std::string& group, const TopicPartition& id,
                const Commit& commit) {
  const Timestamp now = wall_clock();
  Commit value = commit;
  if (value.commit_time == no_timestamp) value.commit_time = now;
  HeaderList headers;
  if (!commit.topic_id.empty()) headers.add({topic_id_header, commit.topic_id});
  batch.add({.timestamp = now,
             .key = OffsetCommitKey{group, id}.encode(),
             .value = value.encode(),
             .headers = headers.view()});
}

void add_metadata(BatchBuilder& batch, const std::string& group, GroupMetadata metadata) {
  metadata.state_time = wall_clock();
  batch.add({.timestamp = metadata.state_time,
             .key = GroupMetadataKey{group}.encode(),
             .value = metadata.encode()});
}

void delete_metadata(BatchBuilder& batch, const std::string& group, const StoredGroup& stored) {
  if (stored.metadata) batch.add({.timestamp = wall_clock(), .key = GroupMetadataKey{group}.encode()});
}

void delete_consumer_records(BatchBuilder& batch, const std::string& group, const StoredGroup& stored) {
  add_differences(batch, group, stored.consumer, {}, stored.consumer.parts());
}

void add_tombstones(BatchBuilder& batch, const std::string& group, const StoredGroup& stored,
                    const PartitionPredicate& which) {
  const Timestamp now = wall_clock();
  for (const auto& [id, commit] : stored.offsets) {
    if (!which || which(id)) batch.add({.timestamp = now, .key = OffsetCommitKey{group, id}.encode()});
  }
  if (which) return;
  delete_consumer_records(batch, group, stored);
  delete_metadata(batch, group, stored);
}

}  // namespace klog
