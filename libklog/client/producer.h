#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "libklog/base/waiting.h"
#include "libklog/client/batch_sink.h"
#include "libklog/client/receipts.h"
#include "libklog/client/record_rules.h"
#include "libklog/format/batch_builder.h"
#include "libklog/format/partitioner.h"
#include "libklog/format/record_decoder.h"

namespace klog {

struct ProducerOptions {
  std::optional<int32_t> partition = {};  ///< If set, all records go to this partition.
  Partitioning partitioning = Partitioning::murmur2;
  /// If set, all records without a key go to this partition instead of round robin.
  std::optional<int32_t> keyless_partition = {};
  std::optional<Compression> compression = {};  ///< A topic's compression.type comes first.
  /// The size of a full batch before compression. The default keeps all partitions' batches within a few MiB.
  std::optional<size_t> batch_bytes = {};
  Duration linger{5};
  ReceiptListener* receipts = nullptr;  ///< If set, it must outlive the producer.
  Notify notify = ignore_notice;
  /// If not set, a record that is too large only because of a dead letter's headers is stored without those
  /// headers.
  bool keeps_all_headers = false;
  bool holds_receipts_until_finish = false;  ///< For a sink whose records count only once it has finished.
};

/// Gathers records into batches, one for each partition, and hands a batch to the sink when it is full or has
/// lingered. It has no thread of its own, so the caller must call tick() by deadline(). For one thread.
///
/// A record that the topic does not accept is an ErrorCode::bad_input or ErrorCode::too_large, and the
/// producer stays usable. After a failed write, call only flush(), which drops what is waiting and settles
/// what was stored before.
class Producer {
 public:
  Producer(std::unique_ptr<BatchSink> sink, ProducerOptions options);
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;

  const Topic& topic() const { return sink_->topic(); }
  /// The size that no record can exceed.
  size_t max_record_bytes() const { return rules_.max_bytes(); }
  std::string describe_size_limit() const { return rules_.describe_size_limit(); }

  void send(const Record& record) { send_to(choose_partition(record), record); }
  void send_to(int32_t partition, const Record& record);
  /// Whether all records go to one partition, so that send_values() is worth a try.
  bool has_one_destination() const { return options_.partition || pending_.size() == 1; }
  /// A fast path for records that differ from `model` only in their value. It takes the first few values that
  /// fit the open batch and need no closer check, never fails, and returns how many. Pass the next value to
  /// send().
  size_t send_values(const Record& model, std::span<const Bytes> values);
  /// Sends the records of a batch from another log. The batch is copied unchanged where possible. A control
  /// batch is dropped.
  void send(const Batch& batch);

  Deadline deadline() const { return std::min(linger_deadline_, settle_deadline_); }
  /// Writes the batches that have lingered, and looks for new partitions and settings.
  void tick();

  /// Returns once all that was sent is acknowledged.
  void flush();
  /// Like flush(), after the last record.
  void finish();

  int64_t stored() const { return sink_->stored(); }
  /// Whether the last error came from a failed write, and not from a record that was refused.
  bool has_failed_to_write() const { return write_failed_; }

 private:
  struct Pending {
    BatchBuilder batch;
    Deadline due = no_deadline;
  };

  int32_t choose_partition(const Record& record);
  void adapt_to_topic();
  void begin_batch(int32_t partition, const Record& record);
  void send_oversized(int32_t partition, Record record, size_t batch_bytes);
  bool can_copy(const Batch& batch);
  void write_pending(int32_t partition);
  void write_due(Deadline now);
  void write(int32_t partition, std::span<char> batch);

  std::unique_ptr<BatchSink> sink_;
  ProducerOptions options_;
  Partitioner partitioner_;
  bool has_round_robin_start_ = false;
  bool write_failed_ = false;
  bool has_dropped_headers_ = false;
  RecordRules rules_;
  std::optional<Receipts> receipts_;

  std::vector<Pending> pending_;  ///< By partition.
  size_t batch_bytes_ = 0;
  Compression compression_;
  ByteBuffer scratch_;
  RecordDecoder decoder_;
  Deadline linger_deadline_ = no_deadline;
  Deadline settle_deadline_ = no_deadline;
};

}  // namespace klog
