#pragma once

#include "libklog/client/producer.h"
#include "tools/group/queued_job.h"
#include "tools/shared/input/record_parser.h"

namespace klog {

/// Turns a job's outcomes into sealed batches for --output and the dead letter. Whatever a topic would refuse
/// is thus found before a transaction opens.
class JobOutput {
 public:
  /// `committer` and `parser` must outlive this object.
  JobOutput(OutputCommitter& committer, RecordParser& parser, std::string group)
      : committer_(committer), parser_(parser), group_(std::move(group)) {}

  // These create their topic if it is missing, no more readable than `source`.
  void open_output(const Target& target, const Target& source);
  void open_dead_letter(const Target& target, const Target& source);

  /// Sets the job's `steps`, `dead_letters` and `done`, and frees its outcomes. If it throws, they hold what
  /// came before the fault.
  void stage(QueuedJob& job);

 private:
  struct Outlet {
    size_t destination;
    ProducerOptions options;
    std::unique_ptr<Producer> producer = {};  ///< Null after an error.
  };

  Outlet open(const Target& target, const Target& source, Properties settings_if_new, bool keeps_all_headers);
  std::unique_ptr<Producer> make_producer(const Outlet& outlet);
  void add_step(QueuedJob& job, std::span<const Record> records, const JobOutcome& outcome);
  void send_output(Producer& producer, Bytes output, const std::string& source);
  void send_dead_letter(Producer& producer, const TopicPartition& id, Record record,
                        const JobOutcome& outcome);

  OutputCommitter& committer_;
  RecordParser& parser_;
  std::string group_;
  StagedBatches staged_;  ///< Both producers write to it.
  std::optional<Outlet> output_;
  std::optional<Outlet> dead_letter_;
};

}  // namespace klog
