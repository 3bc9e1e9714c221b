#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "libklog/client/batch_sink.h"
#include "libklog/format/batch_builder.h"
#include "libklog/format/record_decoder.h"
#include "libklog/storage/partition/partition_reader.h"

namespace klog {

/// Writes the batches of another log to a sink. A batch passes whole if a producer could have sent it.
/// Otherwise its records go into new batches with its codec, and so do those of small uncompressed batches,
/// which would each cost a request.
class BatchForwarder {
 public:
  /// The source's offsets of the records that a partition has been given, in order.
  using Sent = std::deque<OffsetRange>;

  /// `sink` must outlive this object.
  BatchForwarder(BatchSink& sink, std::optional<Timestamp> until);

  /// Chooses the batch's records from `fetched.from` on, up to the first that is not older than `until`, and
  /// returns the offset after them. It writes nothing, so each error is the batch's fault.
  Offset choose(const FetchedBatch& fetched);
  /// Writes or gathers the chosen records, if there are any. Their batch must still be valid.
  void write(int32_t partition, Sent& sent);
  /// Writes the gathered records. Call it before turning to another partition.
  void flush(int32_t partition);

 private:
  bool can_pass(const FetchedBatch& fetched) const;
  void gather(int32_t partition, const Record& record);

  BatchSink& sink_;
  std::optional<Timestamp> until_;
  size_t max_bytes_;

  // What is chosen: either a whole batch, or records.
  std::optional<Batch> whole_;
  std::vector<Record> records_;
  Compression wanted_;

  RecordDecoder decoder_;
  BatchBuilder gathered_;
  Compression gathered_compression_;
  Offset last_gathered_;
  ByteBuffer scratch_;
};

}  // namespace klog
