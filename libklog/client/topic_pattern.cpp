#include "libklog/client/topic_pattern.h"

#include <array>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"

namespace klog {

TopicPattern::TopicPattern(const std::string& expression) {
  auto compiled = std::make_unique<regex_t>();
  if (const int status = ::regcomp(compiled.get(), expression.c_str(), REG_EXTENDED); status != 0) {
    std::array<char, 128> reason{};
    ::regerror(status, compiled.get(), reason.data(), reason.size());
    fail(ErrorCode::invalid_argument, "{} is not a regular expression: {}; write it like 'orders|shop.*'",
         quote(expression), reason.data());
  }
  compiled_.reset(compiled.release(), [](regex_t* regex) {
    ::regfree(regex);
    delete regex;
  });
}

bool TopicPattern::matches(const std::string& topic) const {
  regmatch_t longest{};
  return ::regexec(compiled_.get(), topic.c_str(), 1, &longest, 0) == 0 && longest.rm_so == 0 &&
         longest.rm_eo == std::ssize(topic);
}

}  // namespace klog
