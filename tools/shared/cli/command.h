#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <string>
#include <string_view>
#include <vector>

namespace klog {

enum class ExitStatus { done = 0, failed = 1, usage = 2, damaged = 3, condition_failed = 4 };

/// The words that could stand where `word` is being typed. They need not begin with it. `arguments` holds the
/// positional arguments before it.
using Completer =
    std::function<std::vector<std::string>(std::string_view word, const std::vector<std::string>& arguments)>;

/// A flag, an option with a value, or a positional argument.
struct Option {
  /// Takes one value. To refuse it, throw an Error.
  using Take = std::function<void(const std::string& value)>;

  std::vector<std::string> names;  ///< "-K", "--key-delimiter". None for a positional argument.
  std::string value_name;          ///< None for a flag.
  std::string help;
  Take take;
  bool is_required = false;
  bool is_repeatable = false;
  std::vector<std::string> excluded = {};
  std::vector<std::string> needed = {};
  Completer completer = {};

  bool is_positional() const { return names.empty(); }
  const std::string& name() const { return is_positional() ? value_name : names.back(); }

  Option& required();
  Option& optional();
  Option& repeatable();
  Option& excludes(std::vector<std::string> others);
  Option& needs(std::vector<std::string> others);
  Option& completes(Completer with);
  /// Only for completion: `take` still checks the value.
  Option& suggests(std::vector<std::string> words);
};

/// Describes a tool or one of its subcommands, once, for parsing, --help and completion.
struct Command {
  std::string name;  ///< As it is typed: "klog-topic create".
  std::string summary;
  std::string epilogue = {};  ///< Ends the help: remarks and examples.
  std::deque<Option> options = {};
  std::list<Command> subcommands = {};
  std::function<ExitStatus()> run = {};

  /// `names` has commas between them: "-f,--follow".
  Option& flag(std::string_view names, std::string help, std::function<void()> action);
  Option& flag(std::string_view names, std::string help, bool& set);
  Option& option(std::string_view names, std::string value_name, std::string help, Option::Take take);
  /// It is required unless marked optional().
  Option& argument(std::string value_name, std::string help, Option::Take take);
  Command& subcommand(std::string_view word, std::string its_summary);

  /// The last word of the name.
  std::string word() const { return name.substr(name.rfind(' ') + 1); }
  const Option* find_option(std::string_view option_name) const;
  const Command* find_subcommand(std::string_view subcommand_word) const;
};

// Ready-made ways to take a value.
template <typename Variable, typename Parse>
Option::Take store(Variable& variable, Parse parse) {
  return [&variable, parse](const std::string& value) { variable = parse(value); };
}
template <typename Variable>
Option::Take store(Variable& variable) {
  return [&variable](const std::string& value) { variable = value; };
}
inline Option::Take collect(std::vector<std::string>& values) {
  return [&values](const std::string& value) { values.push_back(value); };
}

}  // namespace klog
