#include "libklog/coordinator/runtime/client_pattern.h"

#include <re2/re2.h>

#include "libklog/base/escape.h"
#include "libklog/base/units.h"
#include "libklog/protocol/api_error.h"

namespace klog {

ClientPattern::ClientPattern(const std::string& expression) {
  if (expression.size() > INT16_MAX)
    refuse(KafkaError::invalid_regular_expression, "a regular expression has at most 32767 bytes");
  re2::RE2::Options options;
  options.set_log_errors(false);
  options.set_max_mem(2 * mib);
  compiled_ = std::make_shared<const re2::RE2>(expression, options);
  if (!compiled_->ok()) {
    refuse(KafkaError::invalid_regular_expression, "{} is not a valid regular expression: {}",
           quote(expression), quote(compiled_->error()));
  }
}

bool ClientPattern::matches(std::string_view name) const {
  return re2::RE2::FullMatch({name.data(), name.size()}, *compiled_);
}

}  // namespace klog
