#include "tools/group/job_runner.h"

#include <poll.h>
#include <unistd.h>

#include "libklog/base/base64.h"
#include "tools/shared/cli/interrupt.h"
#include "tools/shared/cli/messages.h"

namespace klog {
namespace {

/// Linux starts no program that has a variable of more than 128 KiB, and base64 adds a third.
constexpr size_t max_key_in_variable = 64 * kib;
constexpr Duration max_doubled_backoff = std::chrono::minutes(5);

/// Without a reader, every run that prints would fail, and the topic would drain into the dead letter.
void check_standard_output() {
  pollfd output{.fd = STDOUT_FILENO, .events = 0, .revents = 0};
  if (::poll(&output, 1, 0) > 0)
    fail(ErrorCode::io, "the command has failed and nobody reads standard output; not committed");
}

void add_key(const NullableBytes& nullable, Variables& variables) {
  const Bytes key = nullable.value_or("");
  variables["KLOG_KEY_SIZE"] = fmt::to_string(nullable ? std::ssize(key) : -1);
  variables["KLOG_KEY"] = variables["KLOG_KEY_BASE64"] = std::nullopt;
  if (key.size() > max_key_in_variable) return;
  if (key.find('\0') == Bytes::npos) variables["KLOG_KEY"] = key;
  ByteBuffer encoded;
  append_base64(key, encoded);
  variables["KLOG_KEY_BASE64"] = encoded.view();
}

}  // namespace

void JobRunner::run(QueuedJob& job, int cancel) const noexcept {
  try {
    work(job, job.records, cancel);
  } catch (...) {
    job.error = std::current_exception();
  }
}

/// Returns false if it was stopped.
bool JobRunner::work(QueuedJob& job, std::span<const Record> records, int cancel) const {
  std::optional<JobOutcome> outcome = try_with_retries(job.id, records, cancel);
  if (!outcome) return false;
  const std::optional<std::string>& failure = outcome->last_run.failure;
  if (failure && !options_.has_dead_letter)
    fail(ErrorCode::bad_input,
         "{}: {}; not committed, so it comes again; --retries and --dead-letter let a worker go on",
         name_of(job.id, records), *failure);
  if (!failure || records.size() == 1) {
    job.outcomes.push_back(std::move(*outcome));
    return true;
  }
  warn(fmt::format("{}: {}; running them one by one", name_of(job.id, records), *failure));
  for (const Record& record : records) {
    if (wait_readable(cancel, {Deadline()}) == WaitResult::ready || !work(job, {&record, 1}, cancel))
      return false;
  }
  return true;
}

/// Returns nothing if it was stopped.
std::optional<JobOutcome> JobRunner::try_with_retries(const TopicPartition& id,
                                                      std::span<const Record> records, int cancel) const {
  ByteBuffer input;
  options_.format.append(id, records, input);
  Variables variables = variables_for(id, records);
  Duration pause = options_.backoff;
  for (int64_t attempt = 1; Interrupt::stop_signal() == 0; ++attempt) {
    variables["KLOG_ATTEMPT"] = fmt::to_string(attempt);
    ByteBuffer output;
    RunResult run = program_.run(input.view(), variables, options_.has_output ? &output : nullptr);
    if (run.failure || run.status != 0) {  // It may not be the record's doing.
      if (Interrupt::stop_signal() != 0) break;
      if (!options_.has_output) check_standard_output();
    }
    if (!run.failure) return JobOutcome{records.size(), attempt, std::move(run), std::move(output)};
    if (attempt > options_.retries || (run.has_failed_by_exit && options_.no_retry_statuses[run.status]))
      return JobOutcome{records.size(), attempt, std::move(run), {}};
    warn(fmt::format("{}: {}; trying again in {}", name_of(id, records), *run.failure,
                     format_duration(pause)));
    if (wait_readable(cancel, {deadline_after(pause), options_.interrupt}) != WaitResult::timed_out) break;
    if (pause < max_doubled_backoff) pause = std::min(2 * pause, max_doubled_backoff);
  }
  return std::nullopt;
}

Variables JobRunner::variables_for(const TopicPartition& id, std::span<const Record> records) const {
  const Record& first = records.front();
  Variables variables{{"KLOG_GROUP", options_.group},
                      {"KLOG_TOPIC", id.topic},
                      {"KLOG_PARTITION", fmt::to_string(id.partition)},
                      {"KLOG_OFFSET", fmt::to_string(first.offset.value)},
                      {"KLOG_TIMESTAMP", fmt::to_string(epoch_ms(first.timestamp))},
                      {"KLOG_COUNT", fmt::to_string(records.size())}};
  add_key(first.key, variables);
  return variables;
}

}  // namespace klog
