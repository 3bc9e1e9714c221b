#pragma once

#include <string>
#include <vector>

#include "libklog/client/producer.h"
#include "tools/shared/cli/command.h"
#include "tools/shared/input/record_parser.h"

namespace klog {

struct AppendOptions {
  std::string target;
  std::vector<std::string> files;
  RecordParser parser;
  SinkOptions sink;
  ProducerOptions producer;
  bool skip_bad = false;
  bool print_offsets = false;

  void declare(Command& command);
};

}  // namespace klog
