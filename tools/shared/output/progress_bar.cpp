#include "tools/shared/output/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "libklog/base/escape.h"
#include "tools/shared/output/terminal.h"

namespace klog {
namespace {

constexpr Duration first_delay{300};
constexpr Duration redraw_interval{100};
constexpr int widest_bar = 30;
constexpr std::string_view clear_line = "\r\033[K";

std::atomic<bool> on_screen = false;

bool stderr_can_redraw() {
  const char* terminal = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): klog never sets a variable.
  return isatty(STDERR_FILENO) == 1 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace

ProgressBar::ProgressBar() : next_drawing_(stderr_can_redraw() ? deadline_after(first_delay) : no_deadline) {}

void ProgressBar::update(std::string_view label, int64_t done, int64_t total) {
  if (next_drawing_ == no_deadline || !has_passed(next_drawing_)) return;
  next_drawing_ = deadline_after(redraw_interval);
  on_screen = true;
  const int columns = terminal_columns(STDERR_FILENO).value_or(80);
  std::fputs(fmt::format("{}{}", clear_line, progress_line(label, done, total, columns)).c_str(), stderr);
}

void ProgressBar::erase() {
  if (on_screen.exchange(false)) std::fwrite(clear_line.data(), 1, clear_line.size(), stderr);
}

std::string progress_line(std::string_view label, int64_t done, int64_t total, int columns) {
  const double share =
      total > 0 ? std::clamp(static_cast<double>(done) / static_cast<double>(total), 0.0, 1.0) : 0;
  const int width = std::min(widest_bar, columns / 3);
  const int filled = static_cast<int>(share * width);
  const std::string bar =
      fmt::format(" [{:#<{}}{:-<{}}] {:3}%", "", filled, "", width - filled, static_cast<int>(share * 100));
  // A line that reaches the last column wraps, and could then not be erased.
  const int room = std::max(0, columns - 1 - static_cast<int>(bar.size()));
  return fmt::format("{:.{}}{}", printable(label), room, bar);
}

}  // namespace klog
