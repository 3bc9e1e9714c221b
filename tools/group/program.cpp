#include "tools/group/program.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <mutex>

#include "libklog/base/escape.h"
#include "libklog/base/scope_exit.h"
#include "libklog/base/text.h"
#include "libklog/storage/fs/linux_file.h"
#include "tools/group/guard.h"
#include "tools/group/supervisor.h"

namespace klog {
namespace {

/// Held while this process has the writing ends of a run's pipes. The guard of another run must not inherit
/// them, or they would stay open for as long as that run lasts.
std::mutex starting_a_run;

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

/// Returns the end for writing.
Descriptor make_pipe(Descriptor& reading_end) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_system(errno, "create", "a pipe");
  reading_end = Descriptor(ends[0]);
  return Descriptor(ends[1]);
}

auto make_shared_report() {
  void* memory =
      ::mmap(nullptr, sizeof(GuardReport), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  const auto unmap = [](GuardReport* report) { ::munmap(report, sizeof(GuardReport)); };
  return std::unique_ptr<GuardReport, decltype(unmap)>(new (memory) GuardReport);
}

std::optional<std::string> failure_in(int wait_status, const ExitStatuses& ok_statuses) {
  if (WIFSIGNALED(wait_status))
    return fmt::format("killed by signal {} ({})", WTERMSIG(wait_status), ::strsignal(WTERMSIG(wait_status)));
  const int status = WEXITSTATUS(wait_status);
  if (status != 0 && !ok_statuses[status]) return fmt::format("exit status {}", status);
  return std::nullopt;
}

}  // namespace

Program::Program(std::vector<std::string> words, const RunLimits& limits)
    : words_(std::move(words)), path_(find_program(words_.front())), limits_(limits) {}

RunResult Program::run(Bytes input, const Variables& variables, ByteBuffer* output) const {
  std::vector<std::string> arguments = words_;
  std::vector<std::string> environment = environment_with(variables);
  const auto report = make_shared_report();
  Descriptor from_command;
  Descriptor errors_from_command;
  Descriptor from_guard;
  const pid_t guard = [&] {
    const std::lock_guard lock(starting_a_run);
    const Descriptor command_output = output != nullptr ? make_pipe(from_command) : Descriptor();
    const Descriptor command_errors =
        limits_.error_output_bytes > 0 ? make_pipe(errors_from_command) : Descriptor();
    const Descriptor to_worker = make_pipe(from_guard);
    return start_guard({path_.c_str(), pointers_to(arguments).data(), pointers_to(environment).data(),
                        file_holding(input).get(), command_output.get(), command_errors.get(),
                        to_worker.get(), report.get()});
  }();
  const ScopeExit reap([guard] {
    ::kill(guard, guard_kill_signal);
    TEMP_FAILURE_RETRY(::waitpid(guard, nullptr, 0));
  });

  Supervisor supervisor(guard, limits_, from_command.get(), output, errors_from_command.get());
  supervisor.watch(from_guard.get());
  if (report->start_error == ENOENT && obstacle_to_running(path_) == 0)
    fail(ErrorCode::not_found, "cannot run {}: its interpreter is missing; look at its first line", path_);
  if (report->start_error != 0) fail_system(report->start_error, "run", path_);
  if (!report->has_ended) fail(ErrorCode::io, "the process that guarded {} was killed", path_);

  const int wait_status = report->wait_status;
  RunResult result{
      .failure = supervisor.broken_limit(),
      .status = WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status),
      .error_output = supervisor.error_output()};
  if (result.failure) return result;
  result.failure = failure_in(wait_status, limits_.ok_statuses);
  if (result.failure) {
    result.has_failed_by_exit = WIFEXITED(wait_status);
  } else if (report->may_have_lost_output) {
    result.failure = "a signal may have cut its output short";
  } else if (supervisor.has_cut_output()) {
    result.failure = fmt::format("its output was still open after {}", format_duration(limits_.kill_after));
  }
  return result;
}

}  // namespace klog
