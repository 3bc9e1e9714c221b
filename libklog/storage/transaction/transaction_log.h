#pragma once

#include <functional>

#include "libklog/format/transaction_state.h"
#include "libklog/storage/partition/partition_writer.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// Writes the records of one transactional id to __transaction_state, and the markers that they call for. For
/// one thread.
class TransactionLog {
 public:
  /// Creates the topic and the id's partition if they are missing.
  TransactionLog(LogDirectory directory, WriteClaim claim, std::string_view transactional_id, Notify notify);

  /// Appends the state with the present time. If it throws, the record is not in the log. Unless the
  /// partition still ends with this object's last record, `check` runs first, under the write lock.
  void append(TransactionState state, const std::function<void()>& check = {});
  /// Makes the partition durable, whoever has appended to it.
  void sync() { writer_.sync_all(); }

  /// Ends the transaction that `state`, the id's latest record, leaves unfinished. Nobody may write to it
  /// any more.
  void finish(const TransactionState& state) {
    write_markers(state);
    complete(state);
  }
  /// Durably writes the markers that are missing. They commit if that is the decision, and abort otherwise.
  void write_markers(const TransactionState& state);
  /// Notes that all markers of the transaction are durable.
  void complete(TransactionState state);

 private:
  std::unique_ptr<PartitionWriter> open_if_it_needs_markers(const TopicPartition& id) const;

  LogDirectory directory_;
  WriteClaim claim_;
  Notify notify_;
  std::string key_;
  Topic topic_;
  PartitionDirectory home_;
  PartitionWriter writer_;
  std::optional<Offset> own_end_;  ///< The offset after the last record that this object has appended.
  bool has_closed_segment_ = false;
};

}  // namespace klog
