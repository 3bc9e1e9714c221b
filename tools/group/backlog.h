#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "tools/group/queued_job.h"

namespace klog {

/// The jobs that a worker has read and not yet committed. It says which may start, and how far each partition
/// may be committed. A job waits for the earlier ones of its partition with which it shares a key.
class Backlog {
 public:
  /// What may be committed, and is no longer in the backlog.
  struct Finished {
    std::map<TopicPartition, OutputCommitter::Progress> progress = {};
    std::map<TopicPartition, int64_t> records = {};
    std::map<TopicPartition, std::vector<std::string>> dead_letters = {};
  };

  /// `parallel` is the number of jobs that may run at once. The backlog's bounds grow with it.
  explicit Backlog(int64_t parallel) : parallel_(parallel) {}

  /// Whether another job may be read, of any partition or of one.
  bool has_room() const;
  bool has_room(const TopicPartition& id) const;

  void add(std::shared_ptr<QueuedJob> job);
  /// Records that all the partition's records below `position` have been added.
  void note_position(const TopicPartition& id, Offset position);
  /// Forgets a partition, and returns how many of its records were here.
  int64_t drop(const TopicPartition& id);

  /// Returns the oldest job that may start, or null. With `only_gaps`, only a job that holds a started one
  /// back from its commit.
  std::shared_ptr<QueuedJob> start_next(bool only_gaps);
  /// Call it for a started job once its `done` is set, unless its partition has been dropped since.
  void finish(const QueuedJob& job);

  /// When the oldest work that take_finished() would return has begun, or no_deadline if there is none.
  Deadline finished_since() const { return finished_since_; }
  Finished take_finished();

 private:
  struct Entry {
    std::shared_ptr<QueuedJob> job;
    uint64_t number;
    int64_t bytes;
    std::vector<size_t> keys = {};  ///< As hashes. A collision only makes a job wait in vain.
    int64_t blockers = 0;           ///< The unfinished jobs that this one waits for.
    std::vector<Entry*> blocked = {};
    Deadline started = no_deadline;
    bool has_ended = false;
  };
  struct Share {
    std::deque<Entry> entries;  ///< In the order of their records.
    std::unordered_map<size_t, Entry*> last_of_key;
    std::optional<Offset> position;
    uint64_t last_started = 0;  ///< The highest number.
  };

  void order_by_keys(Share& share, Entry& entry);
  void mark_movable(const TopicPartition& id, Deadline since);

  int64_t parallel_;
  std::map<TopicPartition, Share> shares_;
  std::map<uint64_t, Entry*> startable_;  ///< By number.
  std::unordered_map<const QueuedJob*, Entry*> running_;
  std::set<TopicPartition> movable_;
  Deadline finished_since_ = no_deadline;
  uint64_t next_number_ = 1;
  int64_t jobs_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace klog
