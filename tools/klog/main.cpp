#include <unistd.h>

#include <filesystem>

#include "libklog/base/escape.h"
#include "tools/shared/cli/catalog.h"
#include "tools/shared/cli/help.h"
#include "tools/shared/cli/tool.h"
#include "tools/shared/output/output.h"

namespace klog {
namespace {

/// Becomes klog-NAME: the one beside this program, or else one on PATH. Returns if there is none.
void become(std::string_view name, std::vector<char*> arguments) {
  if (name.starts_with('-') || name.find('/') != std::string_view::npos) return;
  std::string tool = fmt::format("klog-{}", name);
  arguments.insert(arguments.begin(), tool.data());
  arguments.push_back(nullptr);
  std::error_code ignored;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", ignored);
  if (!self.empty()) ::execv((self.parent_path() / tool).c_str(), arguments.data());
  ::execvp(tool.c_str(), arguments.data());
}

void hand_over(std::span<char*> words) {
  if (words.empty()) return;
  const std::string_view first = words[0];
  std::string help = "--help";
  if (first == "help" && words.size() == 2) become(words[1], {help.data()});
  if (first == "--complete" && words.size() > 2) {
    std::vector<char*> forwarded{words[0]};
    forwarded.insert(forwarded.end(), words.begin() + 2, words.end());
    become(words[1], forwarded);
  }
  become(first, {words.begin() + 1, words.end()});
}

void describe(Command& command) {
  command.summary = "Kafka's commit log as a Unix toolkit. 'klog NAME' runs klog-NAME.";
  for (const ToolSummary& tool : tool_catalog) {
    command.subcommand(tool.name, std::string(tool.summary)).run = [tool]() -> ExitStatus {
      fail(ErrorCode::not_found, "klog-{} is neither beside klog nor on PATH", tool.name);
    };
  }
  command.run = [&command] {
    Output output;
    output.write(help_text(command));
    output.flush();
    return ExitStatus::done;
  };

  std::vector<std::string> names;
  for (const ToolSummary& tool : tool_catalog) names.emplace_back(tool.name);
  const auto refuse = [names](const std::string& name) {  // A tool that exists has taken over by now.
    fail(ErrorCode::invalid_argument, "{} is not a tool here; use one of {}", quote(name),
         fmt::join(names, ", "));
  };
  Command& help = command.subcommand("help", "Show this list; 'klog help NAME' shows a tool's help.");
  help.argument("NAME", "A tool.", refuse).optional().suggests(names);
  help.run = command.run;
}

}  // namespace
}  // namespace klog

int main(int argc, char** argv) {
  klog::hand_over({argv + 1, argv + argc});
  return klog::run_tool("klog", argc, argv, klog::describe);
}
