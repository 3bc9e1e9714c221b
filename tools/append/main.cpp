#include "libklog/base/text.h"
#include "libklog/client/background_sink.h"
#include "libklog/client/producer.h"
#include "tools/append/offset_printer.h"
#include "tools/append/options.h"
#include "tools/shared/cli/interrupt.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/cli/tool.h"
#include "tools/shared/input/feeder.h"
#include "tools/shared/input/input_file.h"

namespace klog {
namespace {

void open_producer(AppendOptions& options, OffsetPrinter& printer, std::optional<Producer>& producer) {
  Target target = parse_target_to_write(real_file_system(), options.target);
  if (options.producer.partition) target.select_partition(*options.producer.partition);
  options.producer.partition = target.partition;
  options.sink.notify = options.producer.notify = warn;
  if (options.print_offsets) options.producer.receipts = &printer;
  if (options.sink.expected_offset) {
    // As few batches as can be, since only a batch is stored whole or not at all when the power fails.
    options.producer.partition = target.partition.value_or(0);
    options.producer.batch_bytes = options.producer.batch_bytes.value_or(4 * mib);
    options.producer.linger = Duration::max();
  }
  producer.emplace(write_in_background(make_batch_sink(real_file_system(), target, options.sink)),
                   options.producer);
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

ExitStatus append(AppendOptions& options) {
  Interrupt interrupt;
  interrupt.on_stop_signals();
  if (options.files.empty()) options.files = {"-"};
  OffsetPrinter printer;
  std::optional<Producer> producer;
  const auto stored = [&] { return count_of(producer ? producer->stored() : 0, "record") + " stored"; };
  try {
    for (const std::string& file : options.files) InputFile::check(file);
    open_producer(options, printer, producer);
    Feeder feeder(options.parser, *producer, options.skip_bad);
    const bool is_complete = std::ranges::all_of(
        options.files, [&](const std::string& file) { return feeder.feed(file, interrupt.descriptor()); });
    is_complete ? producer->finish() : producer->flush();
    tell(fmt::format("{} in {}{}", stored(), options.target,
                     feeder.skipped() > 0 ? fmt::format(", {} skipped", feeder.skipped()) : ""));
    if (!is_complete) Interrupt::obey_stop_signal();
    return ExitStatus::done;
  } catch (const Error& error) {
    if (producer) store_what_was_read(*producer);
    warn(fmt::format("{} ({})", error.what(), stored()));
    return exit_status_of(error);
  }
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
