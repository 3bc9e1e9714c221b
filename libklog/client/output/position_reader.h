#pragma once

#include <memory>
#include <string>

#include "libklog/base/escape.h"
#include "libklog/client/consumer.h"
#include "libklog/client/output/position_table.h"

namespace klog {

/// The partition of __klog_positions in the directory or cluster of `output`.
Target positions_beside(const Target& output);

/// Reads __klog_positions into a table. It writes nothing.
class PositionReader {
 public:
  /// Keeps only the keys that begin with `prefix`. It opens nothing yet.
  PositionReader(FileSystem& fs, const Target& output, std::string prefix, int interrupt)
      : fs_(fs), target_(positions_beside(output)), interrupt_(interrupt), table_(std::move(prefix)) {}

  /// Reads the records that are new. The topic must exist. After Transactions::init(), the table then has the
  /// last values that the transactional id has committed.
  void catch_up();
  /// Whether catch_up() has found the topic.
  bool is_open() const { return cursor_ != nullptr; }

  PositionTable& table() { return table_; }

  /// Returns `parse(value)`, and adds the topic and the key to its error.
  template <typename Parse>
  auto decode(const std::string& key, Bytes value, Parse parse) const {
    try {
      return parse(value);
    } catch (const Error& error) {
      throw error.within(fmt::format("{}, key {}", target_.path, quote(key)));
    }
  }

 private:
  FileSystem& fs_;
  Target target_;
  int interrupt_;
  std::unique_ptr<Consumer> consumer_;
  Cursor* cursor_ = nullptr;
  PositionTable table_;
};

}  // namespace klog
