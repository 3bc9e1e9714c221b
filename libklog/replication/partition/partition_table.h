#pragma once

#include <map>

#include "libklog/replication/partition/partition.h"

namespace klog {

/// The partitions that this server leads. It bounds their open files, and tells them when other processes
/// change their directories. Any thread may call it.
class PartitionTable {
 public:
  struct Options {
    BrokerId self = 0;
    /// A lone server leads each partition from its first use. A cluster's node waits for become_leader().
    bool is_in_cluster = false;
    size_t max_open_writers = 2048;  ///< Each takes six descriptors.
    /// Without the watcher's thread, each read looks at the files, and other processes wake no fetch.
    bool watches_files = true;
  };

  /// `syncs` measures the syncs of logs. The queues must have stopped before the table dies.
  PartitionTable(LogDirectory directory, WriteClaim claim, ServerQueues& queues, Latency& syncs, Notify log,
                 const Options& options);
  /// Drops what stop() has not finished, as a crash would.
  ~PartitionTable();
  /// Syncs and closes all logs. Call it after the queues have stopped.
  void stop();

  /// Throws the ApiError unless this server leads the partition, in the epoch that the client knows. An epoch
  /// of -1 is not checked.
  std::shared_ptr<Partition> leader(const std::shared_ptr<const TopicMetadata>& topic, int32_t partition,
                                    LeaderEpoch known_to_client = LeaderEpoch(-1));
  /// Null unless the table has the partition now.
  std::shared_ptr<Partition> find(const TopicPartition& id) const;
  std::vector<std::shared_ptr<Partition>> all() const;
  /// Whether leader() might succeed. It makes no partition.
  bool leads(const TopicPartition& id) const { return !options_.is_in_cluster || find(id); }

  bool is_in_cluster() const { return options_.is_in_cluster; }
  /// Has become_leader() call `listener`, which must not block. All are added before the first leadership.
  void on_leadership(std::function<void(const TopicPartition&)> listener) {
    leadership_listeners_.push_back(std::move(listener));
  }

  /// Begins to lead a partition of a cluster, whose files have the role and the epoch already. It reads the
  /// log's end, and takes no lock.
  std::shared_ptr<Partition> become_leader(std::shared_ptr<const TopicMetadata> topic, int32_t partition,
                                           LeaderTerms terms);
  /// Ends the leadership, if there is one: waiting requests are sent elsewhere, and the log is synced and
  /// closed soon. It does not wait. Call it also for a partition whose files are deleted.
  void resign(const TopicPartition& id);
  /// The same for all partitions of a topic that has been deleted.
  void forget(const std::string& topic);

  /// Has the watcher's thread call `listener` whenever an entry of the log directory changes. `is_replaced`
  /// says that the directory's path has come to lead to another directory. The listener must live until
  /// stop(), and must not block.
  void on_log_directory_change(std::function<void(bool is_replaced)> listener);
  /// Likewise when a writer on a path that has had transactions may have ended.
  void on_local_writer_exit(std::function<void()> listener) {
    context_.watch.listen_for_writers(std::move(listener));
  }

 private:
  std::shared_ptr<Partition> first_use(const std::shared_ptr<const TopicMetadata>& topic, int32_t partition);
  void shut_down(bool syncs);

  const Options options_;
  PartitionContext context_;
  std::vector<std::function<void(const TopicPartition&)>> leadership_listeners_;
  mutable std::mutex mutex_;
  std::map<TopicPartition, std::shared_ptr<Partition>> partitions_;
};

}  // namespace klog
