#pragma once

#include <optional>

#include "libklog/storage/check/finding.h"
#include "tools/shared/output/report.h"

namespace klog {

/// Prints findings as they come, a line each, and counts the damage that is still there.
class FindingPrinter {
 public:
  struct Style {
    bool json = false;
    bool notes = false;
    bool remedies = false;  ///< Say what a repair has done or would do.
  };

  explicit FindingPrinter(Style style);

  /// A finding about the log directory itself belongs to no `partition`.
  void print(const Finding& finding, const std::optional<TopicPartition>& partition);

  int64_t damage() const { return damage_; }
  /// How much of it has a remedy.
  int64_t repairable() const { return repairable_; }

 private:
  void write(const Finding& finding, const std::optional<TopicPartition>& partition);

  Style style_;
  Output output_;
  Report report_;
  bool output_is_closed_ = false;
  int64_t damage_ = 0;
  int64_t repairable_ = 0;
};

}  // namespace klog
