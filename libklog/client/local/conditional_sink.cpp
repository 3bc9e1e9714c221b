#include "libklog/client/local/conditional_sink.h"

#include "libklog/storage/fs/whole_files.h"

namespace klog {

ConditionalSink::ConditionalSink(FileSystem& fs, const Target& target, const SinkOptions& options)
    : LocalSink(fs, target, options),
      partition_(target.partition.value_or(0)),
      expected_(*options.expected_offset) {
  if (!target.partition && topic().partition_count() > 1) {
    fail(ErrorCode::invalid_argument,
         "an expected offset needs one partition, and {} has {}; choose one with -p", target.path,
         topic().partition_count());
  }
  collected_ = fs.open_scratch(directory().path());
}

void ConditionalSink::write(int32_t partition, std::span<char> batch) {
  if (partition != partition_) {
    fail(ErrorCode::invalid_argument, "an expected offset holds for partition {} only, not for {}",
         partition_, partition);
  }
  if (size_.value + std::ssize(batch) > max_index_reach) {
    fail(ErrorCode::too_large,
         "an append at an expected offset takes at most 2 GiB of batches; --atomic has no limit");
  }
  collected_->write(size_, Bytes(batch.data(), batch.size()));
  size_ += std::ssize(batch);
  batch_sizes_.push_back(batch.size());
}

void ConditionalSink::finish() {
  append_collected();
  settle();
}

void ConditionalSink::append_collected() {
  PartitionWriter::WriteGuard guard = writer_of(partition_).lock_for_write();
  if (guard.next_offset() != expected_) {
    fail(ErrorCode::condition_failed, "the next offset of {} is {}, not {}",
         TopicPartition{topic().name, partition_}, guard.next_offset(), expected_);
  }
  FilePosition position;
  std::string batch;
  size_t index = 0;
  const auto next_batch = [&]() -> std::span<char> {
    if (index == batch_sizes_.size()) return {};
    batch = read_range(*collected_, position, batch_sizes_[index]);
    if (batch.size() != batch_sizes_[index++]) fail(ErrorCode::io, "a temporary file has lost its end");
    position += std::ssize(batch);
    return batch;
  };
  const auto stored = [&](OffsetRange offsets) { note_stored(partition_, offsets); };
  if (batch_sizes_.size() == 1) stored(guard.append(next_batch()));
  if (batch_sizes_.size() > 1) guard.append_as_segment(next_batch, stored);
}

}  // namespace klog
