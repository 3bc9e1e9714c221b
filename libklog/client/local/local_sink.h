#pragma once

#include <map>
#include <vector>

#include "libklog/client/batch_sink.h"
#include "libklog/storage/fs/file_stamp.h"
#include "libklog/storage/partition/partition_writer.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// Writes batches straight into a log directory.
class LocalSink : public BatchSink {
 public:
  LocalSink(FileSystem& fs, const Target& target, SinkOptions options);

  const Topic& topic() const override { return topic_; }
  const TopicSettings& settings() const override { return settings_; }
  void refresh() override;
  int32_t round_robin_start() override;
  void on_acknowledged(Acknowledge acknowledge) override { acknowledge_ = std::move(acknowledge); }
  void write(int32_t partition, std::span<char> batch) override;
  void write_all(int32_t partition, std::span<const std::span<char>> batches) override;
  void settle() override;
  int64_t stored() const override { return stored_; }

  /// Ends a transaction in the partition. The marker is not acknowledged, and only sync() makes it durable.
  void append_marker(int32_t partition, const TransactionMarker& marker) {
    writer_of(partition).lock_for_write().append_marker(marker);
  }
  /// Syncs all that the partition holds, also if the sink has closed it meanwhile.
  void sync(int32_t partition) { writer_of(partition).sync_all(); }

 protected:
  const LogDirectory& directory() const { return directory_; }
  /// Whether write_all() may append directly. A subclass with a write() of its own returns false.
  virtual bool writes_straight() const { return true; }
  /// Opens the partition if need be. The writer is valid until the next call.
  PartitionWriter& writer_of(int32_t partition);
  /// Counts a batch that was appended through writer_of(), and acknowledges it at the next settle().
  void note_stored(int32_t partition, OffsetRange offsets);

 private:
  struct OpenPartition {
    PartitionWriter writer;
    std::vector<OffsetRange> unacknowledged = {};
  };

  void append_under_one_lock(int32_t partition, std::span<const std::span<char>> batches);
  void settle(int32_t number, OpenPartition& partition);

  LogDirectory directory_;
  SinkOptions options_;
  Topic topic_;
  WriteClaim claim_;
  TopicSettings settings_;
  // The two files as they were before topic_ and settings_ were read, to notice changes.
  FileStamp topic_file_;
  FileStamp defaults_file_;
  std::map<int32_t, OpenPartition> open_;
  size_t max_open_;
  Acknowledge acknowledge_;
  int64_t stored_ = 0;
};

}  // namespace klog
