#pragma once

#include <optional>
#include <string>

#include "libklog/net/endpoint.h"
#include "libklog/replication/mirror/mirror_options.h"
#include "tools/shared/cli/url_options.h"

namespace klog {

struct MirrorCommandOptions {
  void declare(Command& command);

  Target source() const;
  Target destination(const Target& from) const;

  std::string source_text;
  std::string destination_text;
  std::optional<TopicPattern> topics;
  UrlOptions urls;
  std::optional<std::string> source_config;
  std::optional<std::string> destination_config;
  MirrorOptions mirror;
  bool verify = false;
  bool dry_run = false;
  std::optional<Duration> report;
  bool json = false;
  std::optional<Endpoint> metrics;
};

}  // namespace klog
