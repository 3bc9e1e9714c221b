#include "libklog/base/escape.h"
#include "libklog/cluster/follower/promotion.h"
#include "tools/cluster/subcommands.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/each_partition.h"
#include "tools/shared/cli/messages.h"

namespace klog {
namespace {

ExitStatus promote_copy(const Target& target) {
  refuse_read_only(target);
  const Promotion promotion = promote(real_file_system(), target, warn);
  for (const auto& [group, id, from, to] : promotion.offsets)
    warn(fmt::format("{}: the group {} had committed offset {}, beyond the end; it goes on at {}", id,
                     quote(group), from, to));
  for (const auto& [id, epoch, end, aborted] : promotion.partitions) {
    if (aborted > 0)
      warn(fmt::format("{}: aborted {} open transaction{}", id, aborted, aborted == 1 ? "" : "s"));
    tell(fmt::format("{} takes writes from offset {} on, in leader epoch {}", id, end, epoch));
  }
  return ExitStatus::done;
}

}  // namespace

void declare_promote(Command& tool) {
  Command& command = tool.subcommand("promote", "Make a copy that klog-replicate has made writable.");
  const auto target = std::make_shared<TargetArgument>();
  target->declare(command, "The copy's log directory, or one of its topics.");
  declare_verbose(command);
  command.run = [target] { return promote_copy(target->resolve()); };
}

}  // namespace klog
