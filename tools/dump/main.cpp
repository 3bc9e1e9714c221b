#include "tools/dump/dumper.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/tool.h"

namespace klog {
namespace {

struct DumpOptions {
  TargetArgument targets;
  SegmentDetail detail;
  bool json = false;
};

ExitStatus dump(const DumpOptions& options) {
  Dumper dumper(real_file_system(), options.detail, options.json);
  for (const Target& target : options.targets.resolve_all()) dumper.dump(target);
  return dumper.finish();
}

void declare(Command& command, DumpOptions& options) {
  options.targets.declare(command, "A file, a partition, a topic or a log directory.").repeatable();
  command.flag("-r,--records", "Print each batch's records too, with Kafka's own ones decoded.",
               options.detail.records);
  command
      .flag("--offsets-topic", "Decode the records as those of __consumer_offsets, wherever the files lie.",
            options.detail.as_offsets_topic)
      .needs({"--records"});
  declare_json(command, options.json);
  command.epilogue =
      "It changes nothing. Damage is named and passed, and makes the exit status 3.\n\n"
      "Examples:\n"
      "  klog-dump data/orders-0/00000000000000000000.log --records\n"
      "  klog-dump data/orders --json | jq 'select(.type == \"batch\") | .codec'";
  command.run = [&] { return dump(options); };
}

}  // namespace
}  // namespace klog

int main(int argc, char** argv) {
  klog::DumpOptions options;
  return klog::run_tool("klog-dump", argc, argv,
                        [&](klog::Command& command) { klog::declare(command, options); });
}
