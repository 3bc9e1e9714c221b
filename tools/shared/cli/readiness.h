#pragma once

#include <optional>
#include <string>
#include <vector>

namespace klog {

/// Says that a daemon is at work, for as long as it lives: to systemd, if that has started it, and in a file.
class Readiness {
 public:
  explicit Readiness(std::optional<std::string> file = {}, const std::vector<std::string>& urls = {});
  Readiness(const Readiness&) = delete;
  Readiness& operator=(const Readiness&) = delete;
  ~Readiness();

 private:
  std::optional<std::string> file_;
};

}  // namespace klog
