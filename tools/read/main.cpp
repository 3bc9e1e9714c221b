#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/client/cut_short.h"
#include "libklog/client/group_scan.h"
#include "libklog/format/file_names.h"
#include "tools/read/member.h"
#include "tools/read/options.h"
#include "tools/read/shortfall.h"
#include "tools/shared/cli/group_options.h"
#include "tools/shared/cli/interrupt.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/cli/tool.h"
#include "tools/shared/output/output.h"
#include "tools/shared/output/terminal.h"

namespace klog {
namespace {

class Printer final : public RecordSink {
 public:
  explicit Printer(RecordFormat format) : format_(std::move(format)) {
    if (stdout_is_terminal()) format_.escape_for_terminal();
  }

  void take(const TopicPartition& id, std::span<const Record> records) override {
    format_.append(id, records, output_.buffer());
    output_.end_item();
    count_ += std::ssize(records);
  }
  void take(const Batch& batch) override {
    stdout_is_terminal() ? output_.write(printable(batch.bytes())) : output_.write(batch.bytes());
    if (!batch.is_control()) count_ += batch.record_count().value_or(1);
  }
  void flush() override { output_.flush(); }

  Output& output() { return output_; }
  int64_t count() const { return count_; }

 private:
  RecordFormat format_;
  Output output_;
  int64_t count_ = 0;
};

void print_records(const ReadOptions& options, const std::vector<Target>& targets, const ConsumerOptions& how,
                   Printer& printer, Interrupt& interrupt) {
  const WaitLimit limit{how.deadline, interrupt.descriptor()};
  if (options.group.name.empty()) {
    scan(*make_consumer(real_file_system(), targets, how), options.selection, printer, limit);
    return;
  }

  const auto consumer = make_group_consumer(real_file_system(), targets, how, options.group);
  // A member commits before it stops, unless a stdout that nobody drains keeps it from that.
  interrupt.on_stop_signals(/*patience=*/std::chrono::seconds(5));
  if (options.group.commits) {
    print_as_member(*consumer, options.selection, printer, printer.output(), limit);
  } else {
    scan_group(*consumer, options.selection, printer, limit);
  }
}

ExitStatus read(const ReadOptions& options) {
  options.check();
  std::vector<Target> targets = options.targets.resolve_all();
  for (Target& target : targets) {
    if (options.partition) target.select_partition(*options.partition);
  }

  Printer printer(options.format);
  bool met_damage = false;
  bool has_lost = false;
  bool is_cut_short = false;
  // Flushing first keeps a message in its place among the records.
  const auto notice = [&](const std::string& message) {
    printer.flush();
    warn(message);
  };
  ReadEvents events = events_for(notice, has_lost);
  Shortfall shortfall(targets, notice);
  events.tiered = [&](const TopicPartition& id, OffsetRange offsets) { shortfall.note_tiered(id, offsets); };
  if (options.skip_damaged) {
    events.skipped = [&](const Damage& damage) {
      met_damage = true;
      notice(damage.describe() + "; skipped");
    };
  }

  Interrupt interrupt;
  interrupt.on_closed_output();
  const Deadline deadline = options.timeout ? deadline_after(*options.timeout) : no_deadline;
  try {
    print_records(options, targets,
                  {.isolation = options.isolation,
                   .events = events,
                   .deadline = deadline,
                   .follows = options.selection.follow},
                  printer, interrupt);
  } catch (const CutShort& error) {
    notice(fmt::format("stopped waiting: {}", error.what()));
    is_cut_short = !options.selection.follow;  // A follower has no end that it could miss.
  } catch (const Error& error) {
    printer.flush();  // What came before the error is good.
    if (error.code() != ErrorCode::damaged || options.skip_damaged) throw;
    if (const Target& first = targets.front(); first.kind == Target::Kind::file && printer.count() == 0 &&
                                               !parse_segment_file_name(first.path.filename().native()))
      fail(ErrorCode::damaged, "{}; if it is no segment but text, store it with klog-append", error.what());
    fail(ErrorCode::damaged, "{}; read past it with --skip-damaged, or run klog-check", error.what());
  }

  Interrupt::obey_stop_signal();
  const int64_t count = printer.count();
  tell(count_of(count, "record") + " read");
  if (met_damage) return ExitStatus::damaged;
  if (options.timeout && options.selection.count != INT64_MAX && count < options.selection.count) {
    fail(ErrorCode::condition_failed, "only {} of {} came within {}", count,
         count_of(options.selection.count, "record"), format_duration(*options.timeout));
  }
  const bool is_partial = shortfall.is_partial() || is_cut_short || (has_lost && !options.accepts_losses);
  return is_partial ? ExitStatus::condition_failed : ExitStatus::done;
}

}  // namespace
}  // namespace klog

int main(int argc, char** argv) {
  klog::ReadOptions options;
  return klog::run_tool("klog-read", argc, argv, [&](klog::Command& command) {
    options.declare(command);
    command.run = [&] { return klog::read(options); };
  });
}
