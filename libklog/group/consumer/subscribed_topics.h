#pragma once

#include <utility>

#include "libklog/base/waiting.h"
#include "libklog/group/consumer/assignors.h"
#include "libklog/group/consumer/topic_source.h"

namespace klog {

/// The topics that a consumer group's members name or match, as they were at the last look. Local tools
/// change topics without telling a server, so the group looks again from time to time, when a member calls.
class SubscribedTopics {
 public:
  /// A pattern is matched with the rights of one user, so that its topics do not change with each caller.
  /// Another user takes over once that one has been silent for `patience`.
  SubscribedTopics(Duration interval, Duration patience) : interval_(interval), patience_(patience) {}

  void add(const MemberProfile& member);
  void remove(const MemberProfile& member);
  /// Takes a pattern's stored topics, if a member has that pattern.
  void restore(const std::string& pattern, std::set<std::string> topics);

  /// Looks at whatever is new or due, but of the patterns only at the caller's. Returns whether anything has
  /// changed. What cannot be looked up stays as it was.
  bool refresh(const std::string& callers_pattern, TopicSource& source, Deadline now);

  /// Sorted.
  std::vector<RawTopicId> ids_for(const MemberProfile& member) const;
  TopicSizes sizes() const;
  int64_t partitions() const { return partitions_; }

  /// Nothing if no member has the pattern, or if it has not been matched yet.
  std::optional<std::set<std::string>> topics_matching(const std::string& pattern) const;
  /// The patterns for which topics_matching() has changed since the last call.
  std::set<std::string> take_changed_patterns() { return std::exchange(changed_patterns_, {}); }

 private:
  struct Pattern {
    int64_t members = 0;
    std::optional<std::set<std::string>> topics = {};
    std::string matched_for = {};  ///< A user.
    Deadline matched_at = Deadline::min();
  };

  bool match_if_due(const std::string& text, TopicSource& source, Deadline now);
  std::map<std::string, TopicShape> look_up(TopicSource& source) const;

  Duration interval_;
  Duration patience_;
  std::map<std::string, int64_t> names_;  ///< With the number of members that name each.
  std::map<std::string, Pattern> patterns_;
  std::set<std::string> changed_patterns_;
  std::map<std::string, TopicShape> shapes_;
  int64_t partitions_ = 0;
  Deadline next_look_ = Deadline::min();
};

}  // namespace klog
