#include "tools/group/program.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "libklog/base/escape.h"
#include "libklog/base/scope_exit.h"
#include "libklog/base/text.h"
#include "libklog/storage/fs/linux_file.h"
#include "tools/group/guard.h"
#include "tools/group/supervisor.h"

namespace klog {
namespace {

/// An errno value, or 0.
int obstacle_to_running(const std::string& path) {
  struct stat found{};
  if (::stat(path.c_str(), &found) != 0 || ::access(path.c_str(), X_OK) != 0) return errno;
  return S_ISDIR(found.st_mode) ? EISDIR : 0;
}

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (const int obstacle = obstacle_to_running(name)) fail_system(obstacle, "run", name);
    return name;
  }
  const char* search_path = std::getenv("PATH");
  for (const std::string_view directory :
       split(search_path != nullptr ? search_path : "/bin:/usr/bin", ':')) {
    std::string path = fmt::format("{}/{}", directory.empty() ? "." : directory, name);
    if (obstacle_to_running(path) == 0) return path;
  }
  fail(ErrorCode::not_found, "cannot run {}: there is no such program in PATH{}", quote(name),
       name.find(' ') == std::string::npos ? "" : "; for a line of shell, use sh -c '...'");
}

std::vector<std::string> environment_with(const Variables& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!variables.contains(text.substr(0, text.find('=')))) entries.emplace_back(text);
  }
  for (const auto& [name, value] : variables) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

/// Unlike a pipe, it needs no feeding, and the command may leave it unread.
Descriptor file_holding(Bytes content) {
  Descriptor file(::memfd_create("klog-records", MFD_CLOEXEC));
  if (!file) fail_system(errno, "create", "the command's input");
  make_linux_file(Descriptor(::dup(file.get())), "the command's input")->write(FilePosition(0), content);
  return file;
}

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_system(errno, "create", "a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

auto make_shared_report() {
  void* memory =
      ::mmap(nullptr, sizeof(GuardReport), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  const auto unmap = [](GuardReport* report) { ::munmap(report, sizeof(GuardReport)); };
  return std::unique_ptr<GuardReport, decltype(unmap)>(new (memory) GuardReport);
}

std::optional<std::string> failure_in(int wait_status) {
  if (WIFSIGNALED(wait_status))
    return fmt::format("killed by signal {} ({})", WTERMSIG(wait_status), ::strsignal(WTERMSIG(wait_status)));
  if (WEXITSTATUS(wait_status) != 0) return fmt::format("exit status {}", WEXITSTATUS(wait_status));
  return std::nullopt;
}

}  // namespace

Program::Program(std::vector<std::string> words, const RunLimits& limits)
    : words_(std::move(words)), path_(find_program(words_.front())), limits_(limits) {}

std::optional<std::string> Program::run(Bytes input, const Variables& variables, ByteBuffer* output) const {
  std::vector<std::string> arguments = words_;
  std::vector<std::string> environment = environment_with(variables);
  const auto report = make_shared_report();
  auto [from_command, command_output] = output != nullptr ? make_pipe() : std::pair<Descriptor, Descriptor>();
  auto [from_guard, to_worker] = make_pipe();
  const pid_t guard =
      start_guard({path_.c_str(), pointers_to(arguments).data(), pointers_to(environment).data(),
                   file_holding(input).get(), command_output.get(), to_worker.get(), report.get()});
  to_worker = Descriptor();
  command_output = Descriptor();
  const ScopeExit reap([guard] {
    ::kill(guard, guard_kill_signal);
    TEMP_FAILURE_RETRY(::waitpid(guard, nullptr, 0));
  });

  Supervisor supervisor(guard, limits_, from_command.get(), output);
  supervisor.watch(from_guard.get());
  if (report->start_error == ENOENT && obstacle_to_running(path_) == 0)
    fail(ErrorCode::not_found, "cannot run {}: its interpreter is missing; look at its first line", path_);
  if (report->start_error != 0) fail_system(report->start_error, "run", path_);
  if (!report->has_ended) fail(ErrorCode::io, "the process that guarded {} was killed", path_);
  if (supervisor.broken_limit()) return supervisor.broken_limit();
  if (auto failure = failure_in(report->wait_status)) return failure;
  if (report->may_have_lost_output) return "a signal may have cut its output short";
  if (!supervisor.has_cut_output()) return std::nullopt;
  return fmt::format("its output was still open after {}", format_duration(limits_.kill_after));
}

}  // namespace klog
