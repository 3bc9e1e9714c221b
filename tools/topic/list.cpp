#include "libklog/base/escape.h"
#include "libklog/client/admin.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/each_partition.h"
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
  const auto admin = make_admin(real_file_system(), options.target.resolve(), warn);
  ExitStatus status = ExitStatus::done;
  const auto failed = [&](const Error& error) { status = worst_of(status, complain(error)); };
  for (const Topic& topic : admin->readable_topics(failed)) {
    options.json ? report.add({topic.name, topic.partitions.size()})
                 : output.write(printable(topic.name) + "\n");
  }
  report.finish();
  return status;
}

}  // namespace

void declare_list(Command& tool) {
  Command& command = tool.subcommand("list", "Print the names of a log directory's topics.");
  const auto options = std::make_shared<ListOptions>();
  options->target.declare(command, "A log directory, or a URL.");
  options->target.accept_urls(command);
  declare_json(command, options->json);
  command.run = [options] { return list(*options); };
}

}  // namespace klog
