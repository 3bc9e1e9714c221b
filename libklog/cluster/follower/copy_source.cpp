#include "libklog/cluster/follower/copy_source.h"

#include "libklog/client/local/local_target.h"
#include "libklog/client/remote/remote_topics.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/storage/topic/setting_catalog.h"

namespace klog {
namespace {

/// A coordinator's own topics mean nothing without it, so they are copied only by name.
bool is_wanted(const Target& target, std::string_view topic) {
  return target.kind != Target::Kind::directory ||
         (topic != offsets_topic && topic != "__transaction_state" && topic != "__share_group_state");
}

/// The copy must not fall under other defaults than its source.
void inherit(Topic& topic, const Properties& defaults) {
  if (!topic.has_policy) topic.settings = {{"retention.ms", "-1"}};  // Nobody knows what it may lose.
  for (const auto& [name, value] : defaults) {
    if (topic.has_policy && !find_setting(name).only_for_directory) topic.settings.emplace(name, value);
  }
  topic.has_policy = true;
}

class PathSource final : public CopySource {
 public:
  PathSource(FileSystem& fs, const Target& target, Notify notify)
      : target_(fs, target), notify_(std::move(notify)) {}

  std::string name() const override {
    const Path path = (std::filesystem::absolute(target_.directory().path()) / "").lexically_normal();
    return path.parent_path();
  }
  Duration refresh_interval() const override { return std::chrono::seconds(1); }
  Duration patience() const override { return std::chrono::seconds(5); }

  std::vector<SourceTopic> topics(const Unreadable& unreadable) override {
    const Properties defaults = target_.directory().defaults();
    std::vector<SourceTopic> topics;
    for (const std::string& name : target_.topic_names()) {
      try {
        if (is_wanted(target_.target(), name)) topics.push_back(describe(name, defaults));
      } catch (const Error& error) {
        if (target_.target().kind != Target::Kind::directory) throw;
        if (error.code() != ErrorCode::not_found) unreadable(name, error);
      }
    }
    return topics;
  }

  std::unique_ptr<SourceChannel> connect(int32_t /*leader*/) const override {
    return open_path_channel(target_.directory(), notify_);
  }

 private:
  SourceTopic describe(const std::string& name, const Properties& defaults) const {
    const LogDirectory& directory = target_.directory();
    SourceTopic found{directory.topic(name)};
    inherit(found.topic, defaults);
    const bool holds_all = !directory.is_cluster_node();
    for (const int32_t number : found.topic.partitions) {
      const TopicPartition id{name, number};
      if (target_.target().selects(id) &&
          (holds_all || directory.fs().exists(directory.partition(id).directory())))
        found.selected[number] = {};
    }
    return found;
  }

  LocalTarget target_;
  Notify notify_;
};

class UrlSource final : public CopySource {
 public:
  UrlSource(const Target& target, int interrupt) : target_(target), cluster_(target) {
    cluster_.stop_retrying_on(interrupt);
  }

  std::string name() const override { return cluster_.name(); }
  Duration refresh_interval() const override { return cluster_.options().metadata_age; }
  Duration patience() const override { return cluster_.options().retry_for; }

  std::vector<SourceTopic> topics(const Unreadable& /*unreadable*/) override {
    std::vector<Topic> listed = cluster_.topics(target_);
    std::erase_if(listed, [&](const Topic& topic) { return !is_wanted(target_, topic.name); });
    const Properties defaults = load_settings(cluster_, listed);
    std::vector<SourceTopic> topics;
    for (Topic& topic : listed) {
      check_topic_name(topic.name);  // It becomes a path.
      inherit(topic, defaults);
      SourceTopic& found = topics.emplace_back(SourceTopic{std::move(topic)});
      for (const int32_t number : found.topic.partitions) {
        const auto& placement = cluster_.placement({found.topic.name, number});
        found.selected[number] = {placement.leader, placement.leader_epoch};
      }
    }
    return topics;
  }

  std::unique_ptr<SourceChannel> connect(int32_t leader) const override {
    Cluster cluster(target_);
    cluster.brokers();
    BrokerLink link = cluster.connect(leader);
    const bool is_klog = unless_error(ErrorCode::unsupported, [&] { link.call(ReplicaFetchRequest()); });
    return is_klog ? open_klog_channel(std::move(link)) : open_kafka_channel(std::move(link));
  }

 private:
  Target target_;
  Cluster cluster_;
};

}  // namespace

std::unique_ptr<CopySource> make_copy_source(FileSystem& fs, const Target& target, const Notify& notify,
                                             int interrupt) {
  if (target.cluster) return std::make_unique<UrlSource>(target, interrupt);
  return std::make_unique<PathSource>(fs, target, notify);
}

}  // namespace klog
