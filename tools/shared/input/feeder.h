#pragma once

#include <cstdint>
#include <string>

#include "libklog/client/producer.h"
#include "libklog/client/splitter.h"
#include "tools/shared/input/record_parser.h"

namespace klog {

/// Feeds inputs to a producer, and says where a bad item stands.
class Feeder {
 public:
  /// With `skip_bad`, a bad item gets a warning instead of being an ErrorCode::bad_input or
  /// ErrorCode::too_large, whose message would end in `advice`.
  Feeder(RecordParser& parser, Producer& producer, bool skip_bad, std::string advice = "")
      : parser_(parser), producer_(producer), skip_bad_(skip_bad), advice_(std::move(advice)) {}

  /// Reads a file, or "-", to its end. Returns false if `interrupt` came first; an unfinished item is then
  /// dropped.
  bool feed(const std::string& path, int interrupt);

  /// Sends the items that are complete. `source` names the input in messages.
  void drain(Splitter& splitter, const std::string& source);

  int64_t skipped() const { return skipped_; }

 private:
  void send_plain_lines(Splitter& splitter, const Record& model);
  Error located(const Error& error, const std::string& source, int64_t number) const;
  Error oversized(const std::string& size) const;

  RecordParser& parser_;
  Producer& producer_;
  bool skip_bad_;
  std::string advice_;
  int64_t skipped_ = 0;
};

}  // namespace klog
