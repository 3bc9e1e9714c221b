#include "tools/shared/cli/tool.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "tools/shared/cli/catalog.h"
#include "tools/shared/cli/completion.h"
#include "tools/shared/cli/help.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/cli/parse.h"
#include "tools/shared/cli/secrets.h"
#include "tools/shared/output/output.h"

namespace klog {
namespace {

void prepare_process() {
  // If stdout were closed, the next file to be opened would take its number, and our output with it. Opened
  // the wrong way round, a stand-in still fails as a closed one would.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(standard, F_GETFD) < 0) ::open("/dev/null", standard == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  // A handler, unlike SIG_IGN, does not pass to the programs that a tool starts. The write then reports an
  // error.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, [](int) {});
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65536));
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

ExitStatus print(const std::string& text) {
  Output output;
  output.write(text);
  output.flush();
  return ExitStatus::done;
}

[[noreturn]] void refuse_subcommand(const Command& command, const std::vector<std::string>& words) {
  std::vector<std::string> known;
  for (const Command& subcommand : command.subcommands) known.push_back(subcommand.word());
  if (words.empty()) fail(ErrorCode::invalid_argument, "a command is required: {}", fmt::join(known, ", "));
  fail(ErrorCode::invalid_argument, "{} is not a command; use one of {}", quote(words.front()),
       fmt::join(known, ", "));
}

ExitStatus dispatch(const Command& command, const std::vector<std::string>& words) {
  if (const Command* subcommand = words.empty() ? nullptr : command.find_subcommand(words.front())) {
    return dispatch(*subcommand, {words.begin() + 1, words.end()});
  }
  Request request{};
  try {
    const bool lacks_subcommand =
        words.empty() ? !command.run : !command.subcommands.empty() && !words.front().starts_with('-');
    if (lacks_subcommand) refuse_subcommand(command, words);
    request = parse_words(command, words);
    if (request == Request::run && !command.run) refuse_subcommand(command, {});
  } catch (const Error& error) {
    warn(error.what());
    std::fputs(fmt::format("Try '{} --help' for more.\n", command.name).c_str(), stderr);
    return ExitStatus::usage;
  }
  if (request == Request::help) return print(help_text(command));
  if (request == Request::version)
    return print(fmt::format("{} {}\n", split(command.name, ' ').front(), KLOG_VERSION));
  return command.run();
}

ExitStatus run(const Command& command, const std::vector<std::string>& words) {
  try {
    if (words.empty() || words.front() != "--complete") return dispatch(command, words);
    std::string lines;
    for (const std::string& word : complete(command, std::span(words).subspan(1))) lines += word + "\n";
    return print(lines);
  } catch (const OutputClosed&) {
    return ExitStatus::done;
  } catch (const Error& error) {
    warn(error.what());
    return exit_status_of(error);
  } catch (const std::bad_alloc&) {
    warn("out of memory");
  } catch (const std::exception& error) {
    warn(error.what());
  }
  return ExitStatus::failed;
}

}  // namespace

int run_tool(std::string_view name, int argc, char** argv, const std::function<void(Command&)>& describe) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  wipe_secrets({argv + 1, argv + argc});
  prepare_process();
  set_program_name(name);
  Command command{std::string(name), ""};
  for (const ToolSummary& tool : tool_catalog) {
    if (name == fmt::format("klog-{}", tool.name)) command.summary = tool.summary;
  }
  describe(command);
  return static_cast<int>(run(command, words));
}

ExitStatus exit_status_of(const Error& error) {
  switch (error.code()) {
    case ErrorCode::invalid_argument: return ExitStatus::usage;
    case ErrorCode::damaged: return ExitStatus::damaged;
    case ErrorCode::condition_failed: return ExitStatus::condition_failed;
    default: return ExitStatus::failed;
  }
}

}  // namespace klog
