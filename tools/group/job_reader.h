#pragma once

#include <map>

#include "libklog/client/delivery.h"
#include "libklog/client/group_consumer.h"
#include "tools/group/backlog.h"

namespace klog {

/// Reads a member's partitions in turns, and adds their records to a Backlog as jobs.
class JobReader final : private RecordSink {
 public:
  struct Options {
    bool follows = false;
    int64_t batch = 1;
    Duration delay{0};  ///< A record is not read before it is so old.
    /// For so long the jobs come from one partition, if that has enough. Without it, a partition is read to
    /// its end.
    std::optional<Duration> turn = {};
  };

  /// The first three must outlive the reader.
  JobReader(GroupConsumer& member, OutputCommitter& committer, Backlog& backlog, const Options& options);

  /// Takes in what a poll() has returned. The caller has dropped the removed partitions from the backlog.
  void apply(const Consumer::Changes& changes);
  /// Adds one job of up to `max_records` to the backlog, and returns its size. Returns 0 if there is none for
  /// now. If it throws, the records before the error are in the backlog.
  int64_t read(int64_t max_records);
  /// Reads a partition again, from where a new claim says that it stands.
  void rewind(const TopicPartition& id);

  /// When a partition that waits for a record to age can be read again.
  Deadline next_due() const { return paused_.empty() ? no_deadline : paused_.begin()->first; }
  /// Whether each partition is read to the end that it had when the member got it. A follower's never are.
  bool has_read_its_share() const;
  void tell_of_open_transactions() const { delivery_.tell_of_open_transactions(); }

 private:
  struct Place {
    RecordStream* stream;
    bool is_started = false;  ///< The cursor stands at the group's offset, and its end is set.
    bool is_claimed = false;
    bool has_unread = false;  ///< The claim need not wait for a record.
    Offset began_at{0};       ///< Where the cursor stood when it was started.
    Deadline paused_until = no_deadline;
  };

  void take(const TopicPartition& id, std::span<const Record> records) override;
  void take(const Batch& batch) override;
  void flush() override {}

  bool start(Place& place);
  bool claim(Place& place);
  bool fill_job(Place& place, int64_t max_records);
  int64_t count_due(Place& place, std::span<const Record> records);
  void pause(Place& place, Duration length);
  void unpause(Place& place);
  void make_ready(Place& place);

  GroupConsumer& member_;
  OutputCommitter& committer_;
  Backlog& backlog_;
  Options options_;
  Selection selection_;
  Delivery delivery_;
  std::map<TopicPartition, Place> places_;
  Delivery::Streams ready_;  ///< These may have more. It is the first one's turn.
  std::set<std::pair<Deadline, TopicPartition>> paused_;
  Deadline turn_end_ = no_deadline;
  std::shared_ptr<QueuedJob> job_;  ///< The one that is being filled.
  bool has_warned_of_future_ = false;
};

}  // namespace klog
