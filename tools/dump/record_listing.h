#pragma once

#include <optional>
#include <string>

#include "libklog/format/record_decoder.h"
#include "tools/dump/record_meaning.h"
#include "tools/shared/output/file_dump.h"

namespace klog {

/// Prints the records of batches.
class RecordListing {
 public:
  /// `dump` must outlive this.
  RecordListing(FileDump& dump, FindMeaning find_meaning) : dump_(&dump), find_meaning_(find_meaning) {}

  /// Prints all that can be decoded, and returns what was wrong with the rest.
  std::optional<std::string> add(const Batch& batch);

 private:
  void add_json(const Record& record, const RecordMeaning& meaning);
  void add_text(const Record& record, const RecordMeaning& meaning);

  FileDump* dump_;
  FindMeaning find_meaning_;
  RecordDecoder decoder_;
  // Neighbours mostly share their time, and spelling it is the slowest part of a line.
  Timestamp time_ = no_timestamp;
  std::string time_text_ = format_timestamp(time_);
};

}  // namespace klog
