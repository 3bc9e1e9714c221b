#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "libklog/format/offsets_topic.h"
#include "libklog/format/record_decoder.h"
#include "libklog/group/consumer/stored_consumer_group.h"
#include "libklog/storage/partition/partition_reader.h"
#include "libklog/storage/topic/log_directory.h"

// What the records of __consumer_offsets add up to. committed_offsets.h leaves out what no longer counts.

namespace klog {

/// Kafka's default for the topic, so that a group lies where a broker would look for it.
constexpr int32_t offsets_partition_count = 50;

/// A header of klog's commits, which Kafka ignores: the id of the topic that the offset belongs to.
constexpr std::string_view topic_id_header = "klog.topic.id";

struct Commit : OffsetCommit {
  std::string topic_id = {};  ///< Empty in a commit that Kafka has written.
};

using GroupOffsets = std::map<TopicPartition, Commit>;

struct StoredGroup {
  GroupOffsets offsets;
  std::optional<GroupMetadata> metadata;  ///< The generation and members that a coordinator last stored.
  StoredConsumerGroup consumer = {};      ///< The same for the consumer protocol.

  /// Whether a coordinator has stored anything of the group beside its offsets.
  bool has_state() const { return metadata || !consumer.empty(); }
  /// Each write for the consumer protocol deletes `metadata`. So a group that has both is classic.
  bool is_consumer_group() const { return !metadata && !consumer.empty(); }
  bool has_members() const { return metadata ? !metadata->members.empty() : !consumer.members.empty(); }
  Timestamp state_time() const { return metadata ? metadata->state_time : consumer.changed_at; }
};

using StoredGroups = std::map<std::string, StoredGroup, std::less<>>;

/// The number of partitions that groups are spread over. A Kafka broker may hold only some of them.
int32_t count_of_homes(const Topic& offsets);
/// The partition of `offsets`, the offsets topic, that takes the records of `group`.
PartitionDirectory home_of_group(const LogDirectory& directory, const Topic& offsets, std::string_view group);

/// Adds up the batches of one partition of __consumer_offsets. The records of a transaction count from its
/// commit marker on, and an open transaction holds no other record back.
class OffsetsReplay {
 public:
  /// Goes on from `groups`. With `only`, the records of all other groups are skipped.
  explicit OffsetsReplay(std::optional<std::string_view> only = {}, StoredGroups groups = {})
      : only_(only), groups_(std::move(groups)) {}

  /// Takes the batches in the order of the log. Throws if a record or a key cannot be decoded.
  void add(const FetchedBatch& fetched);
  /// The producers whose records still wait for a marker.
  std::vector<int64_t> producers_in_transaction() const;
  /// Does what the producer's marker would.
  void end_transaction(int64_t producer_id, bool commits);

  /// Each group that has an offset or a coordinator's record.
  const StoredGroups& groups() const { return groups_; }
  StoredGroups take_groups() && { return std::move(groups_); }
  /// The first error of each group that has a value which cannot be decoded. The other groups are whole.
  const std::map<std::string, Error>& unreadable() const { return unreadable_; }
  /// The partitions for which an open transaction has a commit of the group.
  std::vector<TopicPartition> pending_partitions(const std::string& group) const;
  /// Roughly the memory that the added batches take.
  int64_t bytes() const { return bytes_; }

 private:
  /// A group and a partition stand for a commit, and a group alone for its metadata.
  using Key = std::pair<std::string, std::optional<TopicPartition>>;
  /// With neither member it is a tombstone.
  struct Value {
    Offset logged_at;
    std::optional<Commit> commit = {};
    std::optional<GroupMetadata> metadata = {};
  };

  void add(const Batch& batch, const Record& record);
  void apply(const Key& key, Value value);
  template <typename Change>
  void change_group(const std::string& name, Change change);

  std::optional<std::string> only_;
  StoredGroups groups_;
  std::map<int64_t, std::map<Key, Value>> open_transactions_;  ///< By producer id.
  std::map<std::string, Error> unreadable_;
  int64_t bytes_ = 0;
  RecordDecoder decoder_;
};

/// Adds the groups of one partition to `groups`. With `only`, it adds that group alone. What a dead writer
/// on a path has decided to commit counts without its marker.
void replay_offsets(const PartitionDirectory& partition, std::optional<std::string_view> only,
                    StoredGroups& groups);
/// Replays all partitions of a log directory, or those that may hold the group `only`.
StoredGroups replay_offsets(const LogDirectory& directory, std::optional<std::string_view> only = {});

}  // namespace klog
