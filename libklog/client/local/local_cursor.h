#pragma once

#include <functional>
#include <memory>

#include "libklog/client/consumer.h"

namespace klog {

/// The Cursor for a partition's directory.
class LocalCursor final : public Cursor {
 public:
  /// With `may_vanish`, a partition that is deleted ends with a notice instead of an error.
  LocalCursor(PartitionDirectory partition, const ConsumerOptions& options, bool may_vanish);

  /// From now on, a cursor whose directory has gone or been replaced calls `displaced`, and returns nothing
  /// until reopen() or give_up(). `topic_id` tells the topic from a later one of the same name.
  void survive_moves(std::string topic_id, std::function<void()> displaced);
  const std::string& topic_id() const { return topic_id_; }
  bool is_displaced() const { return displacement_.has_value(); }
  /// The furthest offset that the log is known to have reached.
  Offset reached() const { return reached_; }
  /// Goes on at the same offset, in the directory that the partition's path leads to now.
  void reopen();
  /// Treats the partition as deleted.
  void give_up();

  /// From now on, next() calls `held_back` when it stops at the transaction of a writer on a path.
  void on_held_back(std::function<void()> held_back) { held_back_ = std::move(held_back); }

  const PartitionDirectory& partition() const { return partition_; }
  bool has_vanished() const { return vanished_; }
  /// If not set, the segment is opened again for each batch.
  void keep_file_open(bool keeps) { keeps_file_open_ = keeps; }

  const TopicPartition& id() const override { return partition().id(); }
  LogEnd find_end() override;
  void tell_of_open_transaction() override;
  Offset find_time(Timestamp time) override;
  void seek(Offset offset) override { reader_->seek(offset); }
  void resume(Offset offset) override;
  std::optional<FetchedBatch> next() override;
  Offset position() const override { return reader_->position(); }
  void reject(const Batch& batch, const Error& cause) override;
  void rest() override { reader_->rest(); }
  bool rereads_cheaply() const override { return true; }

 private:
  template <typename Read>
  void unless_vanished(Read read);
  void vanish(const Error& error);

  PartitionDirectory partition_;  ///< Callers keep references to its id, so it must outlive each reader.
  ReadEvents events_;
  Isolation isolation_;
  std::unique_ptr<VisibleReader> reader_;
  std::string topic_id_;
  std::function<void()> displaced_;
  std::function<void()> held_back_;
  std::optional<Error> displacement_;
  Offset reached_;
  LogEnd end_;  ///< What find_end() returned last.
  bool may_vanish_;
  bool vanished_ = false;
  bool keeps_file_open_ = true;
};

}  // namespace klog
