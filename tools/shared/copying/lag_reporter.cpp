#include "tools/shared/copying/lag_reporter.h"

#include <unistd.h>

#include <condition_variable>

#include "libklog/base/error.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/output/progress_bar.h"
#include "tools/shared/output/report.h"

namespace klog {
namespace {

constexpr Duration bar_interval{200};

}  // namespace

LagReporter::LagReporter(const CopyMeter& meter, std::optional<Duration> interval, bool json)
    : meter_(meter), interval_(interval), json_(json) {
  if (interval_ || ::isatty(STDERR_FILENO) != 0)
    thread_ = std::jthread([this](const std::stop_token& token) { run(token); });
}

void LagReporter::run(const std::stop_token& token) {
  std::mutex mutex;
  std::unique_lock guard(mutex);
  std::condition_variable_any never;
  std::optional<ProgressBar> bar;
  int64_t backlog = 0;  // The most that was lacking since the copy last had all.
  const auto is_stopped = [&] { return token.stop_requested(); };
  while (!never.wait_for(guard, token, interval_.value_or(bar_interval), is_stopped)) {
    if (interval_) {
      best_effort("the copy matters more than its report", [&] { print(); });
      continue;
    }
    int64_t lag = 0;
    for (const CopyProgress& progress : meter_.partitions()) lag += progress.lag().value_or(0);
    backlog = lag == 0 ? 0 : std::max(backlog, lag);
    if (backlog == 0) {
      bar.reset();
    } else {
      (bar ? *bar : bar.emplace()).update("catching up", backlog - lag, backlog);
    }
  }
}

void LagReporter::print() const {
  Output output;
  Report report(output, {{"topic"}, {"partition"}, {"end"}, {"source_end"}, {"lag"}, {"bytes"}}, json_);
  for (const CopyProgress& row : meter_.partitions())
    report.add({row.id.topic, row.id.partition, row.end, row.source_end, row.lag(), Cell::size(row.bytes)});
  report.finish();
}

void LagReporter::stop() {
  thread_ = {};
  if (interval_) print();
}

void LagReporter::finish() {
  stop();
  for (const CopyProgress& row : meter_.partitions()) {
    const auto lag = row.lag();
    tell(fmt::format("{}: copied {}; it ends at offset {}{}", row.id, format_size(row.bytes), row.end,
                     lag ? fmt::format(", with a lag of {}", *lag) : ""));
  }
}

}  // namespace klog
