#include "libklog/client/admin.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/output/report.h"
#include "tools/topic/subcommands.h"

namespace klog {
namespace {

struct ListOptions {
  TargetArgument target;
  bool json = false;
};

ExitStatus list(const ListOptions& options) {
  Output output;
  Report report(output, {{"topic"}, {"partitions"}}, /*json=*/true);
  for (const Topic& topic : make_admin(real_file_system(), options.target.resolve(), warn)->topics()) {
    options.json ? report.add({topic.name, topic.partitions.size()}) : output.write(topic.name + "\n");
  }
  report.finish();
  return ExitStatus::done;
}

}  // namespace

void declare_list(Command& tool) {
  Command& command = tool.subcommand("list", "Print the names of a log directory's topics.");
  const auto options = std::make_shared<ListOptions>();
  options->target.declare(command, "A log directory.");
  declare_json(command, options->json);
  command.run = [options] { return list(*options); };
}

}  // namespace klog
