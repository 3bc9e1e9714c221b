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
  std::optional<int32_t> partition = {};  ///< For all records, instead of the partitioner.
  Partitioning partitioning = Partitioning::murmur2;
  /// For all records without a key, which otherwise go round robin.
  std::optional<int32_t> keyless_partition = {};
  std::optional<Compression> compression = {};  ///< A topic's compression.type comes first.
  /// Before compression. Without it, as much as keeps all partitions' batches within a few MiB.
  std::optional<size_t> batch_bytes = {};
  Duration linger{5};
  ReceiptListener* receipts = nullptr;  ///< It must outlive the producer.
  Notify notify = ignore_notice;
  /// Without it, a record that is too large only by a dead letter's headers is stored without these.
  bool keeps_all_headers = false;
};

/// Gathers records into batches, one for each partition, and hands those to a sink when they are full or have
/// lingered. It has no thread of its own: its user calls tick() by deadline(). For one thread.
///
/// A record that the topic does not accept is an ErrorCode::bad_input or ErrorCode::too_large, and one may go
/// on. After a failed write, call only flush(): it drops what is waiting, and settles what was stored before.
class Producer {
 public:
  Producer(std::unique_ptr<BatchSink> sink, ProducerOptions options);
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;

  const Topic& topic() const { return sink_->topic(); }
  /// No record can be larger.
  size_t max_record_bytes() const { return rules_.max_bytes(); }
  std::string describe_size_limit() const { return rules_.describe_size_limit(); }

  void send(const Record& record) { send_to(choose_partition(record), record); }
  void send_to(int32_t partition, const Record& record);
  /// Where all records go to one partition: whether send_values() is worth a try.
  bool has_one_destination() const { return options_.partition || pending_.size() == 1; }
  /// A shortcut for records that differ from `model` only in their value. It takes the first few that fit the
  /// open batch and need no closer look, never fails, and returns how many. Give the next one to send().
  size_t send_values(const Record& model, std::span<const Bytes> values);
  /// The records of a batch from elsewhere. It is copied as it is, where it can be. A control batch is
  /// dropped.
  void send(const Batch& batch);

  Deadline deadline() const { return std::min(linger_deadline_, settle_deadline_); }
  /// Does what has become due, and takes notice of new partitions and settings.
  void tick();

  /// Returns once all that was sent is acknowledged.
  void flush();
  /// The same, when all has been sent.
  void finish();

  int64_t stored() const { return sink_->stored(); }
  /// Tells a failed write from a record that was refused.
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
  bool has_turn_ = false;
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
