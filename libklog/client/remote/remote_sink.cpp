#include "libklog/client/remote/remote_sink.h"

#include "libklog/client/admin.h"
#include "libklog/client/remote/bulk_requests.h"
#include "libklog/client/remote/pipeline.h"
#include "libklog/client/remote/remote.h"
#include "libklog/client/remote/remote_topics.h"
#include "libklog/protocol/messages/list_offsets.h"

namespace klog {
namespace {

/// A request names its transactional id, which is not known yet when a batch is filled.
constexpr size_t room_for_transactional_id = 1024;

class RemoteSink final : public BatchSink {
 public:
  RemoteSink(const Target& target, const SinkOptions& options, PipelineObserver* observer)
      : cluster_(target),
        pipeline_(cluster_, target.topic, options.acks, options.notify),
        observer_(observer) {
    cluster_.stop_retrying_on(options.interrupt);
    cluster_.set_grace(Duration(5000));  // Enough for a change of leader.
    if (!look_up(target.topic)) create(target, options);
    if (!target.partition && topic_.partition_count() > 1) pipeline_.let_offline_partitions_wait();
  }

  ~RemoteSink() override {
    if (observer_ != nullptr) observer_->before_close(pipeline_);
  }

  const Topic& topic() const override { return topic_; }
  const TopicSettings& settings() const override { return settings_; }

  size_t max_batch_size() const override {
    const size_t size = pipeline_.max_batch_size();
    return observer_ == nullptr ? size : size - std::min(size, room_for_transactional_id);
  }
  bool settles_cheaply() const override { return true; }

  void refresh() override {
    if (!has_passed(refresh_due_)) return;
    if (!look_up(topic_.name)) fail_deleted();
    std::erase_if(offline_, [&](const auto& entry) { return has_new_leader(entry.first, entry.second); });
  }

  int32_t round_robin_start() override {
    uint64_t records = 0;
    Patience patience{patience_for_election};
    const std::vector<TopicPartition> partitions = partitions_in({topic_});
    const OffsetsByPartition ends =
        try_list_offsets(cluster_, patience, partitions, ListOffsetsRequest::latest);
    for (const TopicPartition& id : partitions) {
      if (const auto end = ends.find(id); end != ends.end()) {
        records += end->second.value;
        continue;
      }
      const int32_t number = id.partition;
      const auto count = [&] { records += find_remote_end(cluster_, id, Isolation::uncommitted).value; };
      if (cluster_.unless_offline(id, patience, count)) offline_[number] = placement_of(number).leader_epoch;
    }
    if (offline_.size() == topic_.partitions.size()) offline_.clear();
    return static_cast<int32_t>(records % topic_.partition_count());
  }

  std::vector<int32_t> offline_partitions() const override {
    std::vector<int32_t> numbers;
    for (const auto& [number, epoch] : offline_) numbers.push_back(number);
    return numbers;
  }

  void on_acknowledged(Acknowledge acknowledge) override {
    pipeline_.on_acknowledged(std::move(acknowledge));
  }
  void write(int32_t partition, std::span<char> batch) override {
    if (observer_ != nullptr) observer_->before_write(pipeline_);
    pipeline_.send(partition, Bytes(batch.data(), batch.size()));
  }
  void write_together(const std::function<void()>& writes) override { pipeline_.gather(writes); }
  bool gathers() const override { return true; }
  void settle() override { pipeline_.drain(); }
  Deadline settle_available() override { return pipeline_.drain_available(); }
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

  Cluster::Placement placement_of(int32_t partition) {
    return cluster_.retrying([&] { return cluster_.placement({topic_.name, partition}); });
  }

  /// A dead leader stays in the metadata for a while, so only a new epoch shows that the partition is back.
  /// An old server tells no epochs.
  bool has_new_leader(int32_t partition, LeaderEpoch offline_in) {
    const Cluster::Placement placement = placement_of(partition);
    return placement.leader >= 0 && (placement.leader_epoch != offline_in || offline_in < LeaderEpoch(0));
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
  PipelineObserver* observer_;  ///< Only for transactions.
  Topic topic_;
  TopicSettings settings_;
  Deadline refresh_due_;
  std::map<int32_t, LeaderEpoch> offline_;  ///< By partition, the epoch in which it was found offline.
};

}  // namespace

std::unique_ptr<BatchSink> make_remote_sink(const Target& target, const SinkOptions& options) {
  TopicEditor::check(target.topic, options.new_topic);
  return std::make_unique<RemoteSink>(target, options, nullptr);
}

std::unique_ptr<BatchSink> make_transactional_sink(const Target& target, const SinkOptions& options,
                                                   PipelineObserver& observer) {
  TopicEditor::check(target.topic, options.new_topic);
  return std::make_unique<RemoteSink>(target, options, &observer);
}

}  // namespace klog
