#pragma once

#include <functional>

#include "libklog/group/consumer/topic_source.h"
#include "libklog/metadata/store/metadata_cache.h"

namespace klog {

/// The sender of a heartbeat, as far as patterns go: they match only the topics that it may describe.
struct TopicViewer {
  std::string user = {};
  std::function<bool(const std::string& topic)> may_describe = {};  ///< Not set if it may describe all.
};

/// The broker's topics, for a consumer group.
class VisibleTopics final : public TopicSource {
 public:
  explicit VisibleTopics(MetadataCache& metadata, TopicViewer viewer = {})
      : metadata_(metadata), viewer_(std::move(viewer)) {}

  std::optional<TopicShape> find(const std::string& name) override;
  std::set<std::string> match(const std::string& pattern) override;
  std::string user() const override { return viewer_.user; }

 private:
  MetadataCache& metadata_;
  TopicViewer viewer_;
};

}  // namespace klog
