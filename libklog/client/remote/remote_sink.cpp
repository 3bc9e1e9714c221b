#include "libklog/client/remote/pipeline.h"
#include "libklog/client/remote/remote.h"
#include "libklog/client/remote/remote_topics.h"

namespace klog {
namespace {

class RemoteSink final : public BatchSink {
 public:
  RemoteSink(const Target& target, const SinkOptions& options)
      : cluster_(target), pipeline_(cluster_, target.topic, options.acks, options.notify) {
    cluster_.stop_retrying_on(options.interrupt);
    cluster_.set_grace(Duration(5000));  // Enough for a change of leader.
    if (!look_up(target.topic)) create(target, options);
  }

  const Topic& topic() const override { return topic_; }
  const TopicSettings& settings() const override { return settings_; }

  size_t max_batch_size() const override { return pipeline_.max_batch_size(); }
  bool settles_cheaply() const override { return true; }

  void refresh() override {
    if (has_passed(refresh_due_) && !look_up(topic_.name)) fail_deleted();
  }

  int32_t next_in_turn() override {
    uint64_t records = 0;
    for (const int32_t number : topic_.partitions)
      records += find_remote_end(cluster_, {topic_.name, number}, Isolation::uncommitted).value;
    return static_cast<int32_t>(records % topic_.partition_count());
  }

  void on_acknowledged(Acknowledge acknowledge) override {
    pipeline_.on_acknowledged(std::move(acknowledge));
  }
  void write(int32_t partition, std::span<char> batch) override {
    pipeline_.send(partition, Bytes(batch.data(), batch.size()));
  }
  void write_together(const std::function<void()>& writes) override { pipeline_.gather(writes); }
  bool gathers() const override { return true; }
  void settle() override { pipeline_.drain(); }
  void finish() override {
    settle();
    if (pipeline_.may_have_lost())
      fail(ErrorCode::condition_failed, "{} may lack records that its server had acknowledged", topic_.name);
  }
  int64_t stored() const override { return pipeline_.stored(); }

 private:
  [[noreturn]] void fail_deleted() const {
    fail(ErrorCode::not_found, "the topic {} was deleted", topic_.name);
  }

  /// Returns whether the topic exists.
  bool look_up(const std::string& name) {
    refresh_due_ = deadline_after(cluster_.options().metadata_age);
    auto topic = cluster_.retrying([&] { return cluster_.find_topic(name); });
    if (!topic) return false;
    if (!topic_.id.empty() && topic->id != topic_.id) fail_deleted();
    Properties given = load_settings(cluster_, {&*topic, 1});
    for (const auto& [setting, value] : topic->settings) given[setting] = value;
    topic_ = std::move(*topic);
    settings_ = TopicSettings(given);
    return true;
  }

  void create(const Target& target, const SinkOptions& options) {
    if (!options.create) cluster_.retrying([&] { cluster_.fail_no_topic(target.topic); });
    // The server's default is not known here, and a topic without the partition would be of no use.
    if (target.partition >= options.new_topic.partitions.value_or(1)) fail_no_room_in_new_topic(target);
    // Another writer may be first.
    unless_error(ErrorCode::already_exists,
                 [&] { create_remote_topic(cluster_, target.topic, options.new_topic); });
    if (!look_up(target.topic)) fail(ErrorCode::not_found, "the topic {} was deleted", target.topic);
  }

  Cluster cluster_;
  ProducePipeline pipeline_;
  Topic topic_;
  TopicSettings settings_;
  Deadline refresh_due_;
};

}  // namespace

std::unique_ptr<BatchSink> make_remote_sink(const Target& target, const SinkOptions& options) {
  TopicEditor::check(target.topic, options.new_topic);
  return std::make_unique<RemoteSink>(target, options);
}

}  // namespace klog
