#pragma once

#include <set>

#include "libklog/client/consumer.h"
#include "libklog/client/remote/cluster.h"
#include "libklog/protocol/messages/fetch.h"

namespace klog {

/// Fetches for itself as far as the end that it knows. Of what lies beyond, its consumer tells it.
class RemoteCursor final : public Cursor {
 public:
  RemoteCursor(Cluster& cluster, TopicPartition id, const ConsumerOptions& options, bool may_vanish = false)
      : cluster_(cluster), id_(std::move(id)), options_(options), may_vanish_(may_vanish) {}

  const TopicPartition& id() const override { return id_; }
  LogEnd find_end() override;
  Offset find_time(Timestamp time) override;
  void seek(Offset offset) override;
  void resume(Offset offset) override;
  std::optional<FetchedBatch> next() override;
  Offset position() const override { return position_; }
  void reject(const Batch& batch, const Error& cause) override;
  void rest() override;

  /// Where a fetch that waits for news should ask.
  Offset known_end() { return end_ ? *end_ : find_end().offset; }
  /// Takes the answer to such a fetch at `asked`, and returns whether there may be more to read.
  bool take_news(Offset asked, const FetchResponse::Partition& answer);

 private:
  /// What one fetch has brought.
  struct Load {
    Offset asked{-1};
    ByteBuffer bytes = {};
    size_t used = 0;
    std::vector<FetchResponse::Aborted> aborted = {};  ///< Those still to begin, the last first.
    std::set<int64_t> aborting = {};                   ///< The producers of those that have begun.
  };

  template <typename Read>
  void unless_vanished(Read read);
  Load unpack(Offset asked, const FetchResponse::Partition& answer);
  void fetch();
  void move_into_range();
  std::optional<Batch> take_batch();
  bool is_aborted(const Batch& batch);
  void report(Bytes bytes, OffsetRange offsets, const std::string& cause);

  Cluster& cluster_;
  TopicPartition id_;
  const ConsumerOptions& options_;
  bool may_vanish_;
  bool has_vanished_ = false;
  Offset position_{0};
  bool counts_losses_ = false;
  std::optional<Offset> end_;
  Load load_;
  Load news_;  ///< Apart from load_, into which the caller's batch points.
};

}  // namespace klog
