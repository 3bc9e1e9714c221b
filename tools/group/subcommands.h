#pragma once

#include "libklog/client/group_admin.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/group_options.h"
#include "tools/shared/cli/messages.h"

namespace klog {

// Each adds its subcommand to klog-group.
void declare_run(Command& tool);
void declare_list(Command& tool);
void declare_describe(Command& tool);
void declare_reset(Command& tool);
void declare_delete(Command& tool);
void declare_export(Command& tool);
void declare_import(Command& tool);

/// TARGET GROUP, with which most subcommands begin.
struct GroupArguments {
  TargetArgument target;
  std::string group;

  void declare(Command& command) {
    target.declare(command, "A log directory, or one topic or partition in it; also a URL.");
    target.accept_urls(command);
    takes_group(command.argument("GROUP", "The group's name.", {}), group);
  }
};

inline std::unique_ptr<GroupAdmin> groups_of(const Target& target) {
  return make_group_admin(real_file_system(), target, warn);
}

}  // namespace klog
