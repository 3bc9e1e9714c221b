#pragma once

#include <map>
#include <set>

#include "libklog/client/remote/remote_cursor.h"

namespace klog {

/// Waits for news with one fetch at each leader, which the server holds until it has something to tell.
class RemoteConsumer final : public Consumer {
 public:
  RemoteConsumer(std::vector<Target> targets, ConsumerOptions options)
      : targets_(std::move(targets)), options_(std::move(options)), cluster_(targets_.front()) {}

  Changes poll(const WaitLimit& limit) override;

  // What poll() is made of, for a group's member, which reads only its share.

  Cluster& cluster() { return cluster_; }
  /// The partitions that the targets select, in their order. It asks anew if the last answer is old.
  const std::vector<TopicPartition>& selected();
  /// Leaves it with cursors for just these partitions.
  void hold(const std::vector<TopicPartition>& partitions, Changes& changes);
  /// Ends at news, at the limit, when `bell` is readable, or when selected() is due to ask anew.
  void wait(const WaitLimit& limit, int bell, Changes& changes);

 private:
  /// A fetch that waits at one leader.
  struct Watch {
    BrokerLink link;
    std::map<TopicPartition, Offset> asked = {};
  };

  void look_up();
  void post_watches();
  void collect(Watch& watch, Changes& changes);

  std::vector<Target> targets_;
  ConsumerOptions options_;
  Cluster cluster_;
  std::vector<TopicPartition> selected_;
  std::map<std::string, std::string> topic_ids_;
  bool has_looked_ = false;
  Deadline look_due_;
  std::map<TopicPartition, std::unique_ptr<RemoteCursor>> cursors_;
  std::vector<std::unique_ptr<RemoteCursor>> removed_;
  std::map<int32_t, Watch> watches_;
  Cluster::Outage outage_;
  Deadline retry_due_;
};

}  // namespace klog
