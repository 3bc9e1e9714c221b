#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "libklog/base/doorbell.h"
#include "tools/group/job_output.h"
#include "tools/group/job_reader.h"
#include "tools/group/job_runner.h"
#include "tools/shared/output/stdout_file.h"

namespace klog {

/// The loop of `klog-group run`: it reads jobs, has them run, and commits what is done. Only the runs have
/// threads of their own.
class Worker {
 public:
  struct Options {
    bool follows = false;
    int64_t count = INT64_MAX;
    int64_t batch = 1;
    int64_t parallel = 1;
    Duration delay{0};
    bool syncs_stdout = true;
    int interrupt = -1;
  };

  /// The first four must outlive the worker.
  Worker(GroupConsumer& member, OutputCommitter& committer, const JobRunner& runner, JobOutput& output,
         const Options& options);
  /// Waits for the runs that are under way.
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Works until its share is done or a stop signal comes. It commits what is done also if it throws, unless
  /// the commit is what has failed.
  void run();

  int64_t committed_records() const { return committed_records_; }
  int64_t dead_letters() const { return dead_letters_; }
  /// Whether a stop signal has left records undone that had been begun.
  bool has_left_work() const { return has_left_work_; }

 private:
  /// A job that is running.
  struct Slot {
    std::shared_ptr<QueuedJob> job;
    Doorbell cancel;
    bool is_dropped = false;  ///< The member has lost the job's partition, or will read it again.
    std::atomic<bool> has_ended = false;
    std::thread thread;
  };

  void work();
  bool runs_in_threads() const { return options_.parallel > 1 || commit_delay_ > Duration(0); }
  bool may_read() const { return !has_stopped_reading_ && records_read_ < options_.count; }
  bool may_start() const;
  bool has_free_slot() const;
  void start_jobs();
  void start(std::shared_ptr<QueuedJob> job);
  void collect();
  void finish(QueuedJob& job);
  void fail_with(std::exception_ptr error);
  void use_source(const std::function<void()>& use);
  Deadline commit_due() const;
  bool commit();
  void drop(const TopicPartition& id);
  void poll(Deadline deadline);
  void finish_started(bool all);

  GroupConsumer& member_;
  OutputCommitter& committer_;
  const JobRunner& runner_;
  JobOutput& output_;
  Options options_;
  /// A job waits so long after its start for others to share its commit.
  Duration commit_delay_;
  Backlog backlog_;
  JobReader reader_;
  StdoutFile stdout_file_;

  Doorbell job_ended_;
  std::list<Slot> slots_;
  Positions committed_;
  std::exception_ptr error_;  ///< The first.
  bool has_stopped_reading_ = false;
  bool has_failed_ = false;  ///< No further job starts.
  bool has_failed_to_commit_ = false;
  int64_t records_read_ = 0;  ///< Without those that will be read again.
  int64_t committed_records_ = 0;
  int64_t dead_letters_ = 0;
  bool has_left_work_ = false;
};

}  // namespace klog
