#include "tools/shared/cli/messages.h"

#include <fmt/format.h>

#include <cstdio>

#include "libklog/base/escape.h"
#include "tools/shared/output/progress_bar.h"

namespace klog {
namespace {

std::string_view program_name = "klog";
bool verbose = false;

}  // namespace

void set_program_name(std::string_view name) { program_name = name; }

void warn(const std::string& message) {
  ProgressBar::erase();
  std::fputs(fmt::format("{}: {}\n", program_name, printable(message)).c_str(), stderr);
}

void tell(const std::string& message) {
  if (verbose) warn(message);
}

void be_verbose() { verbose = true; }

}  // namespace klog
