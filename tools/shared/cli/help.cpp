#include "tools/shared/cli/help.h"

#include <fmt/format.h>

#include <utility>

#include "libklog/base/text.h"

namespace klog {
namespace {

constexpr size_t width = 80;

std::string entry(std::string_view term, std::string_view explanation, size_t column) {
  std::string text;
  std::string line = fmt::format("  {} ", term);
  const auto end_line = [&] { text += std::exchange(line, "") + "\n"; };
  if (line.size() >= column) {
    line.pop_back();
    end_line();
  }
  for (const std::string_view word : split(explanation, ' ')) {
    if (line.size() > column && line.size() + 1 + word.size() > width) end_line();
    line.resize(std::max(line.size() + 1, column), ' ');
    line += word;
  }
  end_line();
  return text;
}

std::string term_of(const Option& option) {
  if (option.is_positional()) return option.value_name + (option.is_repeatable ? "..." : "");
  return fmt::format("{}{}{}{}", option.names.front().starts_with("--") ? "    " : "",
                     fmt::join(option.names, ", "), option.value_name.empty() ? "" : " ", option.value_name);
}

}  // namespace

std::string synopsis(const Command& command) {
  std::string usage =
      fmt::format("{}{} [OPTION]...", command.name, command.subcommands.empty() ? "" : " COMMAND");
  for (const Option& option : command.options) {
    if (option.is_required) {
      usage += fmt::format(" {}", trim(term_of(option)));
    } else if (option.is_positional()) {
      usage += fmt::format(" [{}]", term_of(option));
    }
  }
  return usage;
}

std::string help_text(const Command& command) {
  constexpr size_t column = 30;
  std::string arguments;
  std::string options;
  for (const Option& option : command.options)
    (option.is_positional() ? arguments : options) += entry(term_of(option), option.help, column);
  for (const Command& subcommand : command.subcommands)
    arguments += entry(subcommand.word(), subcommand.summary, 13);
  options +=
      entry("-h, --help", "Show this help.", column) + entry("    --version", "Show the version.", column);

  std::string text = fmt::format("Usage: {}\n{}\n\n{}\nOptions:\n{}\n", synopsis(command), command.summary,
                                 arguments, options);
  if (!command.epilogue.empty()) text += fmt::format("{}\n\n", trim(command.epilogue));
  return text + fmt::format("See also: man {}\n", split(command.name, ' ').front());
}

}  // namespace klog
