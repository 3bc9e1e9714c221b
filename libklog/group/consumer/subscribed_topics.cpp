#include "libklog/group/consumer/subscribed_topics.h"

#include <algorithm>

#include "libklog/base/error.h"

namespace klog {

void SubscribedTopics::add(const MemberProfile& member) {
  for (const std::string& name : member.topics) {
    if (++names_[name] == 1) next_look_ = Deadline::min();
  }
  if (!member.pattern.empty()) ++patterns_[member.pattern].members;
}

void SubscribedTopics::remove(const MemberProfile& member) {
  for (const std::string& name : member.topics) {
    if (--names_.at(name) == 0) names_.erase(name);
  }
  if (member.pattern.empty() || --patterns_.at(member.pattern).members > 0) return;
  patterns_.erase(member.pattern);
  changed_patterns_.insert(member.pattern);
}

void SubscribedTopics::restore(const std::string& pattern, std::set<std::string> topics) {
  if (const auto found = patterns_.find(pattern); found != patterns_.end())
    found->second.topics = std::move(topics);
}

bool SubscribedTopics::refresh(const std::string& callers_pattern, TopicSource& source, Deadline now) {
  const bool has_other_matches = match_if_due(callers_pattern, source, now);
  if (!has_other_matches && now < next_look_) return false;
  next_look_ = now + interval_;
  std::map<std::string, TopicShape> shapes = look_up(source);
  if (shapes == shapes_) return has_other_matches;
  shapes_ = std::move(shapes);
  partitions_ = 0;
  for (const auto& [name, shape] : shapes_) partitions_ += shape.partitions;
  return true;
}

/// Returns whether the pattern's topics have changed.
bool SubscribedTopics::match_if_due(const std::string& text, TopicSource& source, Deadline now) {
  const auto found = patterns_.find(text);
  if (found == patterns_.end()) return false;
  Pattern& pattern = found->second;
  if (now < pattern.matched_at + (pattern.matched_for == source.user() ? interval_ : patience_)) return false;
  std::set<std::string> topics;
  if (!best_effort("the member's next heartbeat tries again", [&] { topics = source.match(text); }))
    return false;
  pattern.matched_for = source.user();
  pattern.matched_at = now;
  if (pattern.topics == topics) return false;
  pattern.topics = std::move(topics);
  changed_patterns_.insert(text);
  return true;
}

std::map<std::string, TopicShape> SubscribedTopics::look_up(TopicSource& source) const {
  std::map<std::string, TopicShape> shapes;
  const auto look_at = [&](const std::string& name) {
    if (shapes.contains(name)) return;
    std::optional<TopicShape> shape;
    if (const auto known = shapes_.find(name); known != shapes_.end()) shape = known->second;
    best_effort("the topic's readers meet the same error", [&] { shape = source.find(name); });
    if (shape) shapes.emplace(name, *shape);
  };
  for (const auto& [name, members] : names_) look_at(name);
  for (const auto& [text, pattern] : patterns_) {
    if (pattern.topics) std::ranges::for_each(*pattern.topics, look_at);
  }
  return shapes;
}

std::vector<RawTopicId> SubscribedTopics::ids_for(const MemberProfile& member) const {
  std::vector<RawTopicId> ids;
  const auto take = [&](const std::string& name) {
    if (const auto shape = shapes_.find(name); shape != shapes_.end()) ids.push_back(shape->second.id);
  };
  std::ranges::for_each(member.topics, take);
  if (const auto found = patterns_.find(member.pattern); found != patterns_.end()) {
    if (const auto& matched = found->second.topics) std::ranges::for_each(*matched, take);
  }
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

TopicSizes SubscribedTopics::sizes() const {
  TopicSizes counts;
  for (const auto& [name, shape] : shapes_) counts[shape.id] = shape.partitions;
  return counts;
}

std::optional<std::set<std::string>> SubscribedTopics::topics_matching(const std::string& pattern) const {
  const auto found = patterns_.find(pattern);
  return found == patterns_.end() ? std::nullopt : found->second.topics;
}

}  // namespace klog
