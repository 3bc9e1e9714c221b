#pragma once

#include <array>
#include <memory>
#include <span>

#include "libklog/format/record_decoder.h"
#include "libklog/storage/compaction/compaction_job.h"
#include "libklog/storage/segment/segment_scanner.h"

namespace klog {

/// Reads one segment for compaction. Anything that a rewrite would lose or hide is an ErrorCode::damaged.
class InputReader {
 public:
  static constexpr size_t max_run = 64;

  InputReader(const CompactionJob& job, const SegmentOutline& input, StageMeter& meter);

  /// Nothing at the end. The batch and its records are valid until the next call.
  std::optional<Batch> next_batch();
  /// The next few records of that batch; none after the last.
  std::span<const Record> next_records();
  /// Begins that batch's records again.
  void rewind() { is_decoding_ = false; }

 private:
  [[noreturn]] void reject_batch(std::string cause) const;

  const SegmentOutline& input_;
  StageMeter& meter_;
  std::unique_ptr<File> file_;
  SegmentScanner scanner_;
  std::optional<Batch> batch_;
  RecordDecoder decoder_;
  bool is_decoding_ = false;
  std::array<Record, max_run> run_;
};

}  // namespace klog
