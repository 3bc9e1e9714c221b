#include "libklog/base/text.h"
#include "libklog/client/atomic_sink.h"
#include "libklog/client/background_sink.h"
#include "libklog/client/producer.h"
#include "libklog/client/transactions.h"
#include "libklog/storage/topic/log_directory.h"
#include "tools/append/existing_topic.h"
#include "tools/append/input_audience.h"
#include "tools/append/offset_printer.h"
#include "tools/append/options.h"
#include "tools/shared/cli/interrupt.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/cli/tool.h"
#include "tools/shared/input/feeder.h"
#include "tools/shared/input/input_file.h"

namespace klog {
namespace {

constexpr const char* skip_advice = "; --skip-bad passes over it";

/// Also completes the options that depend on it.
Target choose_target(AppendOptions& options) {
  Target target = options.resolve_target();
  if (options.producer.partition) target.select_partition(*options.producer.partition);
  options.producer.partition = target.partition;
  if (!target.cluster)
    options.sink.new_topic.audience =
        audience_of_input(real_file_system(), options.files, target.log_directory);
  if (options.sink.expected_offset) {
    // As few batches as can be, since more than one take a segment of their own.
    options.producer.partition = target.partition.value_or(0);
    options.producer.batch_bytes = options.producer.batch_bytes.value_or(4 * mib);
    options.producer.linger = Duration::max();
  }
  if (options.atomic) {
    options.producer.linger = Duration::max();
    options.producer.holds_receipts_until_finish = true;
  }
  return target;
}

/// The size of all input, or nothing if some of it may be slow to come.
std::optional<int64_t> size_of_regular_files(const std::vector<std::string>& files) {
  int64_t total = 0;
  for (const std::string& file : files) {
    const std::optional<int64_t> size = InputFile::size_if_regular(file);
    if (!size) return std::nullopt;
    total += *size;
  }
  return total;
}

std::unique_ptr<BatchSink> make_sink(const AppendOptions& options, const Target& target) {
  FileSystem& fs = real_file_system();
  return options.atomic ? make_atomic_sink(fs, target, options.sink, size_of_regular_files(options.files))
                        : make_batch_sink(fs, target, options.sink);
}

/// Whatever has stopped the input, the records before it are stored and synced.
void store_what_was_read(Producer& producer) {
  for (int attempt = 0; attempt < 2; ++attempt) {  // After a failed write, the second one only syncs.
    try {
      return producer.flush();
    } catch (const Error& error) {
      warn(error.what());
    }
  }
}

std::string count_stored(const Producer* producer) {
  return count_of(producer != nullptr ? producer->stored() : 0, "record") + " stored";
}

ExitStatus report_success(const AppendOptions& options, const Producer& producer, const Feeder& feeder,
                          bool is_complete) {
  tell(fmt::format("{} in {}{}", count_stored(&producer), options.target,
                   feeder.skipped() > 0 ? fmt::format(", {} skipped", feeder.skipped()) : ""));
  if (!is_complete) Interrupt::obey_stop_signal();
  return ExitStatus::done;
}

ExitStatus report_failure(const Error& error, const Producer* producer) {
  warn(fmt::format("{} ({})", error.what(), count_stored(producer)));
  return exit_status_of(error);
}

ExitStatus append_files(AppendOptions& options) {
  Interrupt interrupt;
  interrupt.on_stop_signals();
  options.sink.interrupt = interrupt.descriptor();
  if (options.files.empty()) options.files = {"-"};
  std::optional<Producer> producer;
  try {
    const Target target = choose_target(options);
    for (const std::string& file : options.files) InputFile::check(file);
    auto sink = make_sink(options, target);
    check_existing_topic(sink->topic(), sink->settings(), options.sink.new_topic);
    producer.emplace(write_in_background(std::move(sink)), options.producer);
    Feeder feeder(options.parser, *producer, options.skip_bad, skip_advice);
    const bool is_complete = std::ranges::all_of(
        options.files, [&](const std::string& file) { return feeder.feed(file, interrupt.descriptor()); });
    if (!is_complete && options.atomic) fail(ErrorCode::io, "interrupted before the commit");
    is_complete ? producer->finish() : producer->flush();
    return report_success(options, *producer, feeder, is_complete);
  } catch (const TransactionInDoubt& error) {
    warn(fmt::format("{} (either all records are stored or none, and only the log can tell)", error.what()));
    return exit_status_of(error);
  } catch (const Error& error) {
    if (producer && !options.atomic) store_what_was_read(*producer);
    const ExitStatus status = report_failure(error, producer ? &*producer : nullptr);
    if (options.atomic) {
      producer.reset();  // That aborts the transaction.
      Interrupt::obey_stop_signal();
    }
    return status;
  }
}

ExitStatus ship_source(AppendOptions& options) {
  if (options.files.size() != 1 || options.files.front() == "-")
    fail(ErrorCode::invalid_argument, "--source needs exactly one FILE, which cannot be standard input");
  options.source.file = options.files.front();
  options.source.framing = options.parser.framing();
  std::optional<Shipper> shipper;
  try {
    const Target target = choose_target(options);
    shipper.emplace(real_file_system(), target, options.source, options.sink, options.producer);
    const Topic& topic = shipper->producer().topic();
    check_existing_topic(topic, LogDirectory(real_file_system(), target.log_directory).settings_of(topic),
                         options.sink.new_topic);
    Interrupt interrupt;  // Not earlier, so that a signal ends the wait for another run.
    interrupt.on_stop_signals();
    Feeder feeder(options.parser, shipper->producer(), options.skip_bad, skip_advice);
    const bool is_complete = shipper->run(std::bind_front(&Feeder::drain, &feeder), interrupt.descriptor());
    const ExitStatus status = report_success(options, shipper->producer(), feeder, is_complete);
    return shipper->may_have_missed_lines() ? ExitStatus::condition_failed : status;
  } catch (const Error& error) {
    return report_failure(error, shipper ? &shipper->producer() : nullptr);
  }
}

ExitStatus append(AppendOptions& options) {
  OffsetPrinter printer;
  if (options.print_offsets) options.producer.receipts = &printer;
  options.sink.notify = options.producer.notify = warn;
  return options.source.name.empty() ? append_files(options) : ship_source(options);
}

}  // namespace
}  // namespace klog

int main(int argc, char** argv) {
  klog::AppendOptions options;
  return klog::run_tool("klog-append", argc, argv, [&](klog::Command& command) {
    options.declare(command);
    command.run = [&] { return klog::append(options); };
  });
}
