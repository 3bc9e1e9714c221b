// The only file that includes CLI11, which is slow to compile.

#include "tools/shared/cli/parse.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <array>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/near_miss.h"
#include "libklog/base/text.h"
#include "tools/shared/cli/help.h"

namespace klog {
namespace {

/// CLI11 would read an argument like [a,b] as a list. A zero byte, which no argument can hold, hides the
/// bracket.
std::string guarded(const std::string& word) { return word.starts_with('[') ? '\0' + word : word; }
std::string unguarded(const std::string& word) { return word.substr(word.starts_with('\0') ? 1 : 0); }

CLI::Option* declare(CLI::App& app, const Option& option) {
  const auto take_all = [&option](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) option.take(unguarded(value));
    } catch (const Error& error) {
      throw Error(ErrorCode::invalid_argument, error.what()).within(option.name());
    }
    return true;
  };
  const std::string names =
      option.is_positional() ? option.value_name : fmt::format("{}", fmt::join(option.names, ","));
  if (option.value_name.empty())
    return app.add_flag_callback(names, [take_all] { take_all({""}); })->disable_flag_override();
  CLI::Option* declared = app.add_option(names, take_all)->required(option.is_required);
  if (option.is_repeatable) declared->take_all();
  if (option.is_repeatable && option.is_positional()) declared->expected(-1)->allow_extra_args();
  if (!option.is_repeatable && !option.is_positional()) declared->take_last();
  return declared;
}

/// A slip of the hand, or an option's name cut short, as getopt would take it.
std::optional<std::string_view> option_meant(std::string_view word,
                                             const std::vector<std::string_view>& names) {
  if (const auto guess = near_miss(word, names)) return guess;
  const auto is_cut_short = [&](std::string_view name) { return name.starts_with(word); };
  if (std::ranges::count_if(names, is_cut_short) != 1) return std::nullopt;
  return *std::ranges::find_if(names, is_cut_short);
}

/// What those who come from Kafka's tools or kcat will type.
struct ForeignOption {
  std::string_view name;
  std::string_view counterpart;  ///< The advice is for commands that have this option.
  std::string_view advice;
};

constexpr std::string_view url_advice = "TARGET names server and topic, like kafka://HOST:9092/TOPIC";
constexpr auto foreign_options = std::to_array<ForeignOption>({
    {"--bootstrap-server", "-X", url_advice},
    {"--topic", "-X", url_advice},
    {"-b", "-X", url_advice},
    {"-t", "-X", url_advice},
    {"--add-config", "-c", "write -c NAME=VALUE"},
    {"--delete-config", "--unset", "write --unset NAME"},
    {"--replication-factor", "--replicas", "did you mean --replicas?"},
    {"--from-beginning", "--from", "reading starts at the beginning unless --from says otherwise"},
    {"--offset", "--from", "write --from OFFSET"},
    {"-o", "--from", "write --from OFFSET, --tail N or --since TIME"},
    {"--max-messages", "--count", "write -n N"},
    {"-c", "--count", "write -n N"},
    {"-e", "--tail", "reading stops at the end unless -f is given"},
    {"-G", "--group", "write -g NAME"},
    {"-J", "--json", "write --json"},
});

[[noreturn]] void refuse_unknown(const Command& command, const std::string& word) {
  std::vector<std::string_view> names{"--help"};
  for (const Option& option : command.options) {
    if (!option.is_positional()) names.push_back(option.name());
  }
  // Its value may be a password.
  const std::string name = word.substr(0, std::min<size_t>(word.find('='), 100));
  std::string advice;
  if (std::ranges::count(command.options, "COMMAND", &Option::name) > 0)
    advice = " If it is the command's, put -- before the command.";
  for (const ForeignOption& foreign : foreign_options) {
    if (advice.empty() && name == foreign.name && command.find_option(foreign.counterpart) != nullptr)
      fail(ErrorCode::invalid_argument, "{} is not an option; {}", quote(name), foreign.advice);
  }
  if (!word.starts_with("--"))
    fail(ErrorCode::invalid_argument, "{} is not an option{}{}", quote(word), advice.empty() ? "" : ".",
         advice);
  if (command.find_subcommand(name.substr(2)) != nullptr)
    fail(ErrorCode::invalid_argument, "{} is not an option; write '{} {}'", quote(name), command.name,
         name.substr(2));
  const std::string guess = did_you_mean(option_meant(name, names));
  fail(ErrorCode::invalid_argument, "{} is not an option{}{}", quote(name),
       guess.empty() && !advice.empty() ? "." : guess, advice);
}

/// In the order that CLI11 wants. It would give "--key=" the next word as its value, so that becomes two
/// words.
std::vector<std::string> prepared(const Command& command, const std::vector<std::string>& words) {
  std::vector<std::string> result;
  bool is_literal = false;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    is_literal = is_literal || word == "--";
    const bool ends_empty = word.starts_with("--") && word.find('=') == word.size() - 1;
    const Option* option =
        is_literal ? nullptr : command.find_option(word.substr(0, word.size() - (ends_empty ? 1 : 0)));
    // -follow would be read as -f and -ollow. One that begins with a short option's value, as -key does, is
    // that.
    const Option* first = command.find_option(word.substr(0, 2));
    if (!is_literal && word.starts_with('-') && command.find_option("-" + word) != nullptr &&
        (first == nullptr || first->value_name.empty()))
      fail(ErrorCode::invalid_argument, "{} is not an option; did you mean -{}?", quote(word), word);
    if (option == nullptr || option->value_name.empty()) {
      result.push_back(guarded(word));
    } else if (ends_empty) {
      result.insert(result.end(), {option->name(), ""});
    } else if (i + 1 < words.size()) {
      result.insert(result.end(), {word, words[++i]});
    } else {
      fail(ErrorCode::invalid_argument, "{} needs a value: {} {}", word, word, option->value_name);
    }
  }
  std::ranges::reverse(result);
  return result;
}

void check_nothing_is_left(const Command& command, const CLI::App& app) {
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    if (word.size() > 1 && word.starts_with('-')) refuse_unknown(command, word);
    if (command.find_option("--password-file") != nullptr)
      fail(ErrorCode::invalid_argument, "there is one argument too many; a password goes in --password-file");
    fail(ErrorCode::invalid_argument, "{} is one argument too many for {}", quote(unguarded(word)),
         synopsis(command));
  }
}

void check_nothing_is_missing(const Command& command, const CLI::App& app) {
  for (const Option& option : command.options) {
    if (option.is_required && app.get_option(option.name())->count() == 0)
      fail(ErrorCode::invalid_argument, "{} is required. {}", option.name(), option.help);
  }
}

}  // namespace

Request parse_words(const Command& command, const std::vector<std::string>& words) {
  CLI::App app;
  app.allow_extras();
  app.set_version_flag("--version", "");
  for (const Option& option : command.options) declare(app, option);
  for (const Option& option : command.options) {
    for (const std::string& other : option.excluded) app.get_option(option.name())->excludes(other);
    for (const std::string& other : option.needed) app.get_option(option.name())->needs(other);
  }
  try {
    app.parse(prepared(command, words));
  } catch (const CLI::CallForHelp&) {
    return Request::help;
  } catch (const CLI::CallForVersion&) {
    return Request::version;
  } catch (const CLI::ParseError& error) {
    check_nothing_is_left(command, app);
    if (dynamic_cast<const CLI::RequiredError*>(&error) != nullptr) check_nothing_is_missing(command, app);
    throw Error(ErrorCode::invalid_argument, error.what());
  }
  check_nothing_is_left(command, app);
  return Request::run;
}

}  // namespace klog
