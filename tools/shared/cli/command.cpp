#include "tools/shared/cli/command.h"

#include <algorithm>

#include "libklog/base/text.h"

namespace klog {

Option& Option::required() {
  is_required = true;
  return *this;
}

Option& Option::optional() {
  is_required = false;
  return *this;
}

Option& Option::repeatable() {
  is_repeatable = true;
  return *this;
}

Option& Option::excludes(std::vector<std::string> others) {
  excluded = std::move(others);
  return *this;
}

Option& Option::needs(std::vector<std::string> others) {
  needed = std::move(others);
  return *this;
}

Option& Option::completes(Completer with) {
  completer = std::move(with);
  return *this;
}

Option& Option::suggests(std::vector<std::string> words) {
  return completes(
      [words = std::move(words)](std::string_view, const std::vector<std::string>&) { return words; });
}

Option& Command::flag(std::string_view names, std::string help, std::function<void()> action) {
  return option(names, "", std::move(help), [action = std::move(action)](const std::string&) { action(); });
}

Option& Command::flag(std::string_view names, std::string help, bool& set) {
  return flag(names, std::move(help), [&set] { set = true; });
}

Option& Command::option(std::string_view names, std::string value_name, std::string help, Option::Take take) {
  const std::vector<std::string_view> each = split(names, ',');
  return options.emplace_back(
      Option{{each.begin(), each.end()}, std::move(value_name), std::move(help), std::move(take)});
}

Option& Command::argument(std::string value_name, std::string help, Option::Take take) {
  return options.emplace_back(Option{{}, std::move(value_name), std::move(help), std::move(take)}).required();
}

Command& Command::subcommand(std::string_view word, std::string its_summary) {
  return subcommands.emplace_back(Command{name + " " + std::string(word), std::move(its_summary)});
}

const Option* Command::find_option(std::string_view option_name) const {
  const auto found = std::ranges::find_if(
      options, [&](const Option& option) { return std::ranges::count(option.names, option_name) > 0; });
  return found == options.end() ? nullptr : &*found;
}

const Command* Command::find_subcommand(std::string_view subcommand_word) const {
  const auto found = std::ranges::find(subcommands, subcommand_word, &Command::word);
  return found == subcommands.end() ? nullptr : &*found;
}

}  // namespace klog
