#pragma once

#include <optional>
#include <string>

#include "libklog/client/target.h"
#include "libklog/format/properties.h"
#include "tools/shared/cli/command.h"

namespace klog {

/// As parse_target(), with a warning if a topic hides a directory of its name.
Target parse_existing_path(const std::string& text);

/// -X, --config, --connect-timeout and --retry-for, for a command that takes URLs.
class UrlOptions {
 public:
  void declare(Command& command);
  /// Declares an option like --config for one of a command's two targets.
  static void declare_side(Command& command, std::string_view name, std::string help,
                           std::optional<std::string>& file);
  /// The options for that target. Its file wins over --config, and -X over both.
  UrlOptions with_file(const std::optional<std::string>& file) const;

  /// Nothing for a path.
  std::optional<Target> resolve(const std::string& text) const;

  // As the parsers of target.h, for paths and URLs.
  Target existing(const std::string& text) const;
  Target to_write(const std::string& text) const;
  Target as_topic(const std::string& text) const;

 private:
  Properties settings_;
  std::optional<std::string> file_;
  std::optional<Duration> connect_timeout_;
  std::optional<Duration> retry_for_;
};

}  // namespace klog
