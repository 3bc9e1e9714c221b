#pragma once

#include <deque>
#include <exception>
#include <span>

#include "libklog/client/producer.h"
#include "libklog/client/scan.h"
#include "tools/group/program.h"
#include "tools/shared/input/record_parser.h"
#include "tools/shared/output/record_format.h"
#include "tools/shared/output/stdout_file.h"

namespace klog {

/// A signal has stopped the worker before its records were done.
struct WorkerStopped : std::exception {};

/// Does the records that it is given, which are of one partition, at each flush(). If that returns, each of
/// them is done or in the dead letter, and all that this has stored is on the disk.
class Worker final : public RecordSink {
 public:
  struct Options {
    std::string group;
    RecordFormat format;
    RecordParser output_parser;
    int64_t retries = 0;
    Duration backoff{1000};
    int interrupt = -1;
  };

  /// The two producers may be null. All must outlive it.
  Worker(const Program& program, Options& options, Producer* output, Producer* dead_letter)
      : program_(program), options_(options), output_(output), dead_letter_(dead_letter) {}

  void take(const TopicPartition& id, std::span<const Record> records) override;
  void take(const Batch& batch) override;
  void flush() override;

  int64_t given_up() const { return given_up_; }

 private:
  void work(std::span<const Record> records);
  /// Returns why the last attempt has failed, or nothing.
  std::optional<std::string> try_with_retries(std::span<const Record> records);
  Variables variables_for(std::span<const Record> records) const;
  std::string name_of(std::span<const Record> records) const;
  void store_output(Bytes output, const std::string& source);
  void give_up(Record record, const std::string& cause);

  const Program& program_;
  Options& options_;
  Producer* output_;
  Producer* dead_letter_;
  int64_t given_up_ = 0;
  StdoutFile stdout_file_;

  TopicPartition id_;
  std::vector<Record> records_;
  std::deque<std::string> bytes_;  ///< What records_ point to.
};

}  // namespace klog
