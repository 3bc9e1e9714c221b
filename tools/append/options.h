#pragma once

#include <string>
#include <vector>

#include "libklog/client/producer.h"
#include "libklog/client/source/shipper.h"
#include "tools/shared/cli/command.h"
#include "tools/shared/cli/url_options.h"
#include "tools/shared/input/record_parser.h"

namespace klog {

struct AppendOptions {
  std::string target;
  UrlOptions urls;
  std::vector<std::string> files;
  RecordParser parser;
  SinkOptions sink;
  ProducerOptions producer;
  SourceOptions source;  ///< Its name is empty without --source.
  bool atomic = false;
  bool skip_bad = false;
  bool print_offsets = false;

  void declare(Command& command);
  /// Refuses the options that this kind of target cannot honour.
  Target resolve_target() const;

 private:
  bool has_sync_ = false;
  bool has_acks_ = false;
};

}  // namespace klog
