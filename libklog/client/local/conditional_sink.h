#pragma once

#include "libklog/client/local/local_sink.h"

namespace klog {

/// The sink for SinkOptions::expected_offset. It collects batches in a file without a name, and at finish()
/// appends them all under one hold of the write lock, if the partition ends at the expected offset. So the
/// lock is never held while input is awaited, and memory stays flat. One batch is whole or absent by its CRC,
/// and several become a segment of their own, so no crash leaves a part.
class ConditionalSink final : public LocalSink {
 public:
  ConditionalSink(FileSystem& fs, const Target& target, const SinkOptions& options);

  void write(int32_t partition, std::span<char> batch) override;
  void finish() override;

 private:
  bool writes_straight() const override { return false; }
  void append_collected();

  int32_t partition_;
  Offset expected_;
  std::unique_ptr<File> collected_;
  std::vector<size_t> batch_sizes_;
  FilePosition size_;
};

}  // namespace klog
