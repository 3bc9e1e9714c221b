#include "tools/retain/options.h"

#include "libklog/group/group_name.h"
#include "tools/shared/cli/group_options.h"

namespace klog {

void RetainOptions::declare(Command& command) {
  target.declare(command, "A log directory, a topic or a partition.");
  command.option("--max-age", "DURATION",
                 "Delete segments whose newest record is older, as retention.ms does.",
                 store(limits.max_age, parse_duration));
  command.option("--max-size", "SIZE",
                 "In each partition, delete segments while at least SIZE remains, as retention.bytes does.",
                 store(limits.max_bytes, parse_size));
  command.option(
      "--total-size", "SIZE",
      "Delete the oldest closed segments until the whole target holds at most SIZE; exit 4 if that is "
      "out of reach.",
      store(limits.budget, parse_size));
  command
      .option("--keep-unread", "GROUP",
              "Delete nothing that this consumer group has not committed, as retention.keep.unread does. "
              "Repeatable.",
              [this](const std::string& group) {
                check_group_name(group);
                groups.push_back(group);
              })
      .completes(complete_group)
      .repeatable();
  command.flag("--dry-run", "Print what would happen to each segment and why, and change nothing.", dry_run);
  declare_json(command, json);
  declare_verbose(command);
  command.epilogue = R"(
In a log directory, a topic's own settings always hold, and a flag replaces only
what the topic inherits; topics that are only compacted and internal topics are
skipped. On a named topic the flag wins. The built-in 7 days apply only without
--max-age, --max-size and --total-size.

Examples:
  klog-retain data
  klog-retain data/orders --max-age 12h --dry-run
  klog-retain data --total-size 50G --keep-unread billing
)";
}

}  // namespace klog
