#pragma once

#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "libklog/client/output/output_committer.h"
#include "libklog/format/record.h"
#include "tools/group/program.h"

namespace klog {

/// How the work on some of a job's records has ended.
struct JobOutcome {
  size_t records;  ///< They follow those of the outcomes before. A failure is of one record.
  int64_t attempts;
  RunResult last_run;
  ByteBuffer output;
};

/// The records of one partition that one run of the command gets, and what has become of them.
struct QueuedJob {
  TopicPartition id;
  std::vector<Record> records = {};
  std::vector<ByteBuffer> bytes = {};  ///< What `records` point to.

  // A JobRunner fills these in. If it was stopped or has met an error, the last records have no outcome.
  std::vector<JobOutcome> outcomes = {};
  std::exception_ptr error = {};

  // JobOutput makes these of the outcomes.
  size_t done = 0;  ///< So many of the first records may be committed, together with `steps`.
  std::vector<OutputCommitter::Step> steps = {};
  std::vector<std::string> dead_letters = {};  ///< A message for each, for after the commit.
};

/// Names records in a message.
inline std::string name_of(const TopicPartition& id, std::span<const Record> records) {
  return fmt::format("{}, {}", id, OffsetRange{records.front().offset, records.back().offset + 1});
}

}  // namespace klog
