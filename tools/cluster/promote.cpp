#include <set>

#include "libklog/base/escape.h"
#include "libklog/base/shell_word.h"
#include "libklog/replication/copy/promotion.h"
#include "libklog/storage/topic/copied_settings.h"
#include "tools/cluster/subcommands.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/each_partition.h"
#include "tools/shared/cli/messages.h"

namespace klog {
namespace {

/// A promoted topic goes on keeping everything, which fills a disk unless its owner knows.
void tell_how_to_set_retention(const LogDirectory& directory, const std::string& name) {
  const Topic topic = directory.topic(name);
  if (is_internal_topic(name) || !directory.settings_of(topic).deletes) return;
  std::string options;
  for (const auto& [setting, value] : held_back_limits(topic, directory.defaults()))
    options += fmt::format(" -c {}={}", setting, value);
  if (options.empty()) return;
  warn(fmt::format(
      "the retention of its source deletes nothing in {}; to apply it, run: klog-topic alter {}{}", name,
      shell_path(directory.entry(name).native()), options));
}

ExitStatus promote_copy(const Target& target) {
  refuse_read_only(target);
  const Promotion promotion = promote(real_file_system(), target, warn);
  for (const auto& [group, id, from, to] : promotion.offsets)
    warn(fmt::format("{}: the group {} had committed offset {}, beyond the end; it goes on at {}", id,
                     quote(group), from, to));
  std::set<std::string> topics;
  for (const auto& [id, epoch, end, aborted] : promotion.partitions) {
    topics.insert(id.topic);
    if (aborted > 0)
      warn(fmt::format(
          "{}: aborted {} open transaction{}; other partitions may hold a part that the source has committed",
          id, aborted, aborted == 1 ? "" : "s"));
    tell(fmt::format("{} takes writes from offset {} on, in leader epoch {}", id, end, epoch));
  }
  const LogDirectory directory(real_file_system(), target.log_directory);
  for (const std::string& topic : topics) tell_how_to_set_retention(directory, topic);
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
