#include "libklog/metadata/cluster/cluster_cache.h"

namespace klog {
namespace {

/// Returns null for a topic that the view lacks.
std::shared_ptr<const TopicMetadata> parse_topic(const ClusterView& view, const std::string& name,
                                                 const Properties& defaults) {
  const auto record = view.topics.get(name);
  if (!record) return nullptr;
  const Properties settings = record->all_settings(defaults);
  return std::make_shared<TopicMetadata>(
      TopicMetadata{record->as_topic(), TopicSettings(settings), record, flush_period_of(settings)});
}

std::string fold_name(std::string name) {
  std::ranges::replace(name, '.', '_');
  return name;
}

}  // namespace

void ClusterCache::apply(std::shared_ptr<const ClusterView> view, const MetadataDelta& delta) {
  Properties defaults = delta.everything || delta.documents || !view_ ? view->defaults() : defaults_;
  std::map<std::string, std::shared_ptr<const TopicMetadata>> changed;
  for (const std::string& name : delta.topics) changed[name];
  if (delta.everything || defaults != defaults_) {
    for (const auto& [name, topic] : topics_) changed[name];
    for (const auto& [name, record] : view->topics) changed[name];
  }
  for (auto& [name, topic] : changed) topic = parse_topic(*view, name, defaults);
  for (const TopicPartition& id : delta.partitions) {
    if (changed.contains(id.topic)) continue;
    TopicMetadata topic = *topics_.at(id.topic);  // Its settings are as they were.
    topic.record = view->topics.at(id.topic);
    changed[id.topic] = std::make_shared<TopicMetadata>(std::move(topic));
  }
  auto roster = std::make_shared<BrokerRoster>(
      BrokerRoster{view->cluster_id, self_, view->controller ? view->controller->broker : no_broker,
                   view->brokers, view->serving_brokers()});
  {
    const std::lock_guard guard(mutex_);
    for (auto& [name, topic] : changed) replace(name, std::move(topic));
    view_.swap(view);
    roster_ = std::move(roster);
    defaults_ = std::move(defaults);
  }
  tell_listeners(delta);
}

void ClusterCache::replace(const std::string& name, std::shared_ptr<const TopicMetadata> topic) {
  if (const auto old = topics_.extract(name)) names_by_id_.erase(old.mapped()->topic.id);
  if (!topic) return void(folded_names_.erase({fold_name(name), name}));
  folded_names_.emplace(fold_name(name), name);
  names_by_id_[topic->topic.id] = name;
  topics_[name] = std::move(topic);
}

std::unique_lock<std::mutex> ClusterCache::lock_once_filled() {
  std::unique_lock guard(mutex_);
  if (!view_) throw RetriableError(fmt::format("broker {} has not joined its cluster yet", self_.id));
  return guard;
}

std::shared_ptr<const ClusterView> ClusterCache::view() {
  const auto guard = lock_once_filled();
  return view_;
}

std::optional<std::string> ClusterCache::namesake_of(const std::string& name) {
  const std::string folded = fold_name(name);
  const auto guard = lock_once_filled();
  const auto found = folded_names_.lower_bound({folded, ""});
  return found != folded_names_.end() && found->first == folded ? std::optional(found->second) : std::nullopt;
}

std::shared_ptr<const TopicMetadata> ClusterCache::find(const std::string& name) {
  const auto guard = lock_once_filled();
  const auto found = topics_.find(name);
  return found == topics_.end() ? nullptr : found->second;
}

std::map<std::string, std::string> ClusterCache::names_of(const std::vector<std::string>& ids) {
  std::map<std::string, std::string> names;
  for (const std::string& id : ids) {
    const auto guard = lock_once_filled();
    if (const auto found = names_by_id_.find(id); found != names_by_id_.end()) names.insert(*found);
  }
  return names;
}

std::shared_ptr<const TopicMetadata> ClusterCache::find_known_by_id(const std::string& id) {
  const auto guard = lock_once_filled();
  const auto found = names_by_id_.find(id);
  return found == names_by_id_.end() ? nullptr : topics_.at(found->second);
}

std::vector<std::string> ClusterCache::topic_names() {
  std::vector<std::string> names;
  const auto guard = lock_once_filled();
  for (const auto& [name, topic] : topics_) names.push_back(name);
  return names;
}

Properties ClusterCache::defaults() {
  const auto guard = lock_once_filled();
  return defaults_;
}

std::shared_ptr<const BrokerRoster> ClusterCache::roster() {
  const auto guard = lock_once_filled();
  return roster_;
}

}  // namespace klog
