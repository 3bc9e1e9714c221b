#pragma once

#include <exception>
#include <map>
#include <mutex>
#include <thread>

#include "libklog/base/doorbell.h"
#include "libklog/client/remote/remote_group.h"

namespace klog {

/// A member in Kafka's classic group protocol, with the range assignor. Its own thread joins and sends
/// heartbeats, however long the owner is busy. When the group rebalances, the thread keeps the member's share
/// until the owner has committed and called join().
class RemoteMember {
 public:
  struct Share {
    MemberIdentity member;
    std::vector<TopicPartition> partitions;
    bool is_recalled = false;
  };

  RemoteMember(const Target& target, const std::string& group);
  /// Leaves the group.
  ~RemoteMember();

  /// Gives up any share, and asks for one of the topics of `wanted`.
  void join(std::vector<TopicPartition> wanted);
  /// Nothing while it joins. It throws what has ended the thread.
  std::optional<Share> share();
  /// Readable when share() has changed since its last call.
  int bell() const { return news_.descriptor(); }

 private:
  void run();
  Share obtain_share(const std::vector<TopicPartition>& wanted);
  void send_heartbeat();
  void watch_topics_of_others();
  void recall_share();
  void leave();

  // The thread's own.
  Cluster cluster_;
  RemoteGroup group_;
  MemberIdentity identity_;
  /// As the group's leader: the topics that only other members read, and how many partitions it has assigned.
  std::map<std::string, int64_t> topics_of_others_;
  Deadline look_due_;

  Doorbell news_;
  Doorbell request_;
  Doorbell stop_;
  std::mutex mutex_;                                   ///< Guards the next three.
  std::optional<std::vector<TopicPartition>> wanted_;  ///< Until the thread takes it up.
  std::optional<Share> share_;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace klog
