#include "libklog/metadata/store/metadata_cache.h"

#include "libklog/base/escape.h"

namespace klog {

/// Each broker's listener is the one that has the same place among its listeners of that transport.
std::map<BrokerId, Endpoint> BrokerRoster::addresses_for(const Endpoint& advertised) const {
  size_t number = 0;
  while (number < self.urls.size() && self.endpoint(advertised.transport, number) != advertised) ++number;
  std::map<BrokerId, Endpoint> addresses{{self.id, advertised}};
  for (const auto& [id, broker] : brokers) {
    if (const auto endpoint = broker.endpoint(advertised.transport, number)) addresses.emplace(id, *endpoint);
  }
  return addresses;
}

std::shared_ptr<const TopicMetadata> MetadataCache::get(const std::string& name) {
  auto topic = find(name);
  if (!topic) fail(ErrorCode::not_found, "there is no topic {}", quote(name));
  return topic;
}

std::shared_ptr<const TopicMetadata> MetadataCache::find_by_id(const Uuid& id) {
  if (id == Uuid()) return nullptr;
  const std::string text = id.text();
  if (auto topic = find_known_by_id(text)) return topic;
  return names_of({text}).empty() ? nullptr : find_known_by_id(text);
}

std::shared_ptr<const TopicMetadata> MetadataCache::find_known_by_id(const std::string& id) {
  const auto names = names_of({id});
  const auto topic = names.empty() ? nullptr : find(names.begin()->second);
  return topic && topic->topic.id == id ? topic : nullptr;
}

void MetadataCache::tell_listeners(const MetadataDelta& delta) const {
  for (const Listener& listener : listeners_) listener(delta);
}

}  // namespace klog
