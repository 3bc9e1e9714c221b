#pragma once

#include "libklog/client/local/local_sink.h"

namespace klog {

/// Collects batches in a file without a name, and at finish() appends them all in one turn, if the partition
/// ends where it is expected to. So the write lock is never held while input is awaited, and memory stays
/// flat.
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
