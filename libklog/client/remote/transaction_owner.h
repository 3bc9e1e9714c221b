#pragma once

#include <map>
#include <set>

#include "libklog/client/remote/coordinator_link.h"
#include "libklog/client/remote/transaction_protocol.h"
#include "libklog/client/transactions.h"
#include "libklog/format/batch.h"

namespace klog {

class RemoteGroup;

/// The owner of one transactional id: its producer id, epoch and sequence numbers, and its requests to the
/// coordinators. A ProducePipeline sends its batches. All calls retry by themselves.
class TransactionOwner {
 public:
  TransactionOwner(Cluster& cluster, const std::string& id, TransactionProtocol protocol);

  const std::string& id() const { return coordinator_.key(); }
  TransactionProtocol protocol() const { return protocol_; }

  /// Takes the id over, and so aborts its open transaction. Returns the timeout that the server has accepted,
  /// which may be shorter.
  Duration init(Duration timeout);

  void begin();
  /// Call it before batches are sent to these partitions.
  void add_partitions(const std::string& topic, const std::set<int32_t>& partitions);
  /// Returns the producer fields for the partition's next batch.
  ProducerFields number(const TopicPartition& id, int32_t records);
  void note_stored(const TopicPartition& id, Offset base_offset);
  void commit_offsets(RemoteGroup& group, const CommittingMember& member, const GroupOffsets& offsets);

  /// All batches must have been acknowledged. Throws as Transactions::commit() does.
  void commit();
  /// If it throws, begin() refuses until the next init().
  void abort();

  /// Waits until the markers of the last transaction that has ended are written.
  void await_markers();

 private:
  /// What the producer knows of its open transaction.
  struct Transaction {
    std::set<TopicPartition> partitions = {};            ///< Those that it may have been sent to.
    std::map<TopicPartition, Offset> last_batches = {};  ///< Their first offsets, where one is stored.
    bool is_known_to_server = false;                     ///< Some request may have opened it.
    bool has_content = false;                            ///< A batch or an offset has been acknowledged.
  };

  template <typename Request>
  typename Request::Response call(int32_t broker, Request request);
  template <typename Request>
  typename Request::Response call_in_protocol(int32_t broker, Request request);
  KafkaError ask_for_epoch(int64_t producer_id, int16_t epoch);
  void adopt(int64_t producer_id, int16_t epoch);
  void end(int32_t coordinator, bool commits, KafkaError& answer);
  void find_out_outcome(const Error& cause);

  Cluster& cluster_;
  CoordinatorLink coordinator_;
  TransactionProtocol protocol_;
  Duration timeout_{};
  int64_t producer_id_ = -1;
  int16_t epoch_ = -1;
  std::map<TopicPartition, int32_t> sequences_;  ///< The next of each partition, within the epoch.
  Transaction open_;
  bool needs_init_ = true;
  /// In protocol V1, only a new epoch keeps a request that is still under way out of the next transaction.
  bool needs_new_epoch_ = false;
  bool may_lack_markers_ = false;
};

}  // namespace klog
