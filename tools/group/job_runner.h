#pragma once

#include "tools/group/queued_job.h"
#include "tools/shared/output/record_format.h"

namespace klog {

/// Runs the command for a job: with retries, and record by record if a batch has failed. It stores nothing,
/// and several threads may use it at once.
class JobRunner {
 public:
  struct Options {
    std::string group;
    RecordFormat format;
    int64_t retries = 0;
    Duration backoff{1000};
    ExitStatuses no_retry_statuses;
    bool has_output = false;
    bool has_dead_letter = false;
    int interrupt = -1;
  };

  /// Both must outlive the runner.
  JobRunner(const Program& program, const Options& options) : program_(program), options_(options) {}

  /// Fills in the job's outcomes and error. Once `cancel` is readable or a stop signal has come, no further
  /// run begins.
  void run(QueuedJob& job, int cancel) const noexcept;

 private:
  bool work(QueuedJob& job, std::span<const Record> records, int cancel) const;
  std::optional<JobOutcome> try_with_retries(const TopicPartition& id, std::span<const Record> records,
                                             int cancel) const;
  Variables variables_for(const TopicPartition& id, std::span<const Record> records) const;

  const Program& program_;
  const Options& options_;
};

}  // namespace klog
