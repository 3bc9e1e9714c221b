#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/client/cut_short.h"
#include "tools/group/subcommands.h"
#include "tools/group/worker.h"
#include "tools/shared/cli/completion.h"
#include "tools/shared/cli/interrupt.h"

namespace klog {
namespace {

constexpr size_t stderr_in_dead_letter = 4 * kib;
constexpr int64_t max_parallel = 1000;

struct RunOptions : GroupArguments {
  std::vector<std::string> command;
  OffsetReset reset = OffsetReset::earliest;
  bool accepts_losses = false;
  RunLimits limits;
  JobRunner::Options runner;
  Worker::Options worker;
  RecordParser output_parser;
  OutputGuarantee guarantee = OutputGuarantee::exactly_once;
  std::optional<std::string> output;
  std::optional<std::string> dead_letter;
};

void work(const RunOptions& options, GroupConsumer& member, OutputCommitter& committer,
          const JobRunner& runner, JobOutput& output) {
  try {
    Worker worker(member, committer, runner, output, options.worker);
    worker.run();
    tell(worker.has_left_work()
             ? "stopped; what was under way will be done again"
             : fmt::format("{} done, {} sent to the dead letter",
                           count_of(worker.committed_records() - worker.dead_letters(), "record"),
                           worker.dead_letters()));
  } catch (const std::exception&) {
    best_effort("the first error is the one to report", [&] { member.leave(); });
    throw;
  }
  member.leave();
}

ExitStatus run(RunOptions& options) {
  if ((options.limits.ok_statuses & options.runner.no_retry_statuses).any())
    fail(ErrorCode::invalid_argument, "--ok-status and --no-retry-status name the same status");
  Interrupt interrupt;
  options.limits.interrupt = options.runner.interrupt = options.worker.interrupt = interrupt.descriptor();
  options.limits.error_output_bytes = options.dead_letter ? stderr_in_dead_letter : 0;
  options.runner.group = options.group;
  options.runner.has_output = options.output.has_value();
  options.runner.has_dead_letter = options.dead_letter.has_value();
  options.worker.syncs_stdout = !options.output;
  const Program program(options.command, options.limits);
  const JobRunner runner(program, options.runner);

  const Target target = options.target.resolve();
  const UrlOptions& urls = options.target.urls();
  OutputCommitter committer(real_file_system(), target,
                            {.group = options.group,
                             .guarantee = options.guarantee,
                             .notify = warn,
                             .interrupt = interrupt.descriptor()});
  JobOutput output(committer, options.output_parser, options.group);
  if (options.dead_letter) output.open_dead_letter(urls.to_write(*options.dead_letter), target);
  if (options.output) output.open_output(urls.to_write(*options.output), target);
  bool has_lost = false;
  const auto member = make_group_consumer(
      real_file_system(), {target}, {.events = events_for(warn, has_lost), .follows = options.worker.follows},
      {.name = options.group,
       .reset = options.reset,
       .commits_in_transactions = committer.uses_transactions()});

  interrupt.on_stop_signals();
  try {
    work(options, *member, committer, runner, output);
  } catch (const CutShort& error) {
    warn(error.what());
  } catch (const TransactionsRefused& error) {
    fail(error.code(),
         "{}; --at-least-once needs no transactions, but may store a result twice after a crash",
         error.what());
  }
  Interrupt::obey_stop_signal();
  return has_lost && !options.accepts_losses ? ExitStatus::condition_failed : ExitStatus::done;
}

int64_t parse_parallel(const std::string& text) {
  const int64_t count = parse_count(text);
  if (count < 1 || count > max_parallel)
    fail(ErrorCode::invalid_argument, "give a number from 1 to {}", max_parallel);
  return count;
}

/// Adds the statuses of a list such as "1,64-78".
Option::Take add_statuses(ExitStatuses& statuses, int lowest) {
  return [&statuses, lowest](const std::string& list) {
    for (const std::string_view item : split(list, ',')) {
      const std::vector<std::string_view> ends = split(item, '-');
      const auto first = parse_integer<int>(trim(ends.front()));
      const auto last = parse_integer<int>(trim(ends.back()));
      if (ends.size() > 2 || !first || !last || *first < lowest || *first > *last || *last > 255) {
        fail(ErrorCode::invalid_argument,
             "{} is neither an exit status from {} to 255, nor a range such as 64-78", quote(item), lowest);
      }
      for (int status = *first; status <= *last; ++status) statuses.set(status);
    }
  };
}

int64_t parse_batch(const std::string& text) {
  const int64_t size = parse_count(text);
  if (size == 0) fail(ErrorCode::invalid_argument, "a batch has at least 1 record");
  return size;
}

void declare_output(Command& command, RunOptions& options) {
  command
      .option("--output", "TARGET",
              "Store the lines that a successful run prints in this topic, exactly once.",
              store(options.output))
      .completes(complete_target);
  // These are some of klog-append's options, whose own names describe the input here.
  Command append;
  options.output_parser.declare(append);
  command
      .option("--output-key-delimiter", "SEP",
              "The key of an output line is what stands before the first SEP.",
              append.find_option("-K")->take)
      .needs({"--output"});
  command
      .flag("--output-json", "The output is records as klog-read --json prints them.",
            [take = append.find_option("--json")->take] { take(""); })
      .needs({"--output"})
      .excludes({"--output-key-delimiter"});
  command
      .option("--output-delimiter", "SEP",
              "Split the output on exactly these bytes, and change nothing else.",
              append.find_option("-D")->take)
      .needs({"--output"});
  command
      .flag("--output-length-prefixed",
            "Each output value follows its length: 4 bytes, big-endian, -1 for null.",
            [take = append.find_option("--length-prefixed")->take] { take(""); })
      .needs({"--output"})
      .excludes({"--output-delimiter", "--output-key-delimiter"});
  command.flag("--at-least-once",
               "Store the output and dead letters without transactions. A crash may store some twice.",
               [&options] { options.guarantee = OutputGuarantee::at_least_once; });
}

void declare_failures(Command& command, RunOptions& options) {
  command
      .option("--ok-status", "LIST", "These exit statuses are a success too, such as 1 for grep, or 1,64-78.",
              add_statuses(options.limits.ok_statuses, 0))
      .repeatable();
  command
      .option("--no-retry-status", "LIST", "A run that exits with one of these statuses is not retried.",
              add_statuses(options.runner.no_retry_statuses, 1))
      .repeatable();
  command.option("--retries", "N", "Run the command again up to N times if it fails. Default: 0.",
                 store(options.runner.retries, parse_count));
  command.option("--backoff", "DURATION",
                 "The pause before the first retry; it doubles up to 5m. Default: 1s.",
                 store(options.runner.backoff, parse_duration));
  command.option("--timeout", "DURATION", "A run that takes longer gets SIGTERM, and has failed.",
                 store(options.limits.timeout, parse_duration));
  command.option(
      "--kill-after", "DURATION",
      "Send SIGKILL this long after another signal, or after an exit that leaves --output open. Default: 5s.",
      store(options.limits.kill_after, parse_duration));
  command
      .option("--dead-letter", "TARGET",
              "Store a record that has failed in this topic and go on, instead of exiting 1.",
              store(options.dead_letter))
      .completes(complete_target);
}

}  // namespace

void declare_run(Command& tool) {
  Command& command = tool.subcommand("run", "Run a command for each record, and commit when it succeeds.");
  const auto options = std::make_shared<RunOptions>();
  options->declare(command);
  command.argument("COMMAND", "After --, a program and its arguments.", collect(options->command))
      .repeatable()
      .completes(complete_file);
  command.flag("-f,--follow", "At the end, wait for more.", options->worker.follows);
  command.option("-n,--count", "N", "Stop after N records.", store(options->worker.count, parse_count));
  declare_reset_policy(command, options->reset, options->accepts_losses);
  command.option("--batch", "N", "Hand over up to N records of one partition a run.",
                 store(options->worker.batch, parse_batch));
  command.option("-j,--jobs", "N", "Run up to N commands at once. Records of one key stay in order.",
                 store(options->worker.parallel, parse_parallel));
  command.option("--delay", "DURATION", "Start no record before it is so old.",
                 store(options->worker.delay, parse_duration));
  options->runner.format.declare(command);
  declare_output(command, *options);
  declare_failures(command, *options);
  declare_verbose(command);
  command.epilogue = R"(
The command gets the record on stdin, as klog-read would print it, and
KLOG_TOPIC, KLOG_PARTITION, KLOG_OFFSET, KLOG_KEY and KLOG_ATTEMPT in its
environment. Start more workers to share the partitions.

Examples:
  klog-group run data/jobs workers -f -j 8 -- ./do-job
  klog-group run data/names shout --batch 1000 --output data/loud -- tr a-z A-Z
)";
  command.run = [options] { return run(*options); };
}

}  // namespace klog
