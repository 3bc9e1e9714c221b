#pragma once

#include <regex.h>

#include <memory>
#include <string>

namespace klog {

/// A POSIX extended regular expression that must match a topic's whole name, as Kafka's patterns must.
class TopicPattern {
 public:
  explicit TopicPattern(const std::string& expression);

  bool matches(const std::string& topic) const;

 private:
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace klog
