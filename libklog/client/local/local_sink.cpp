#include "libklog/client/local/local_sink.h"

#include <algorithm>
#include <exception>

#include "libklog/base/file_limit.h"
#include "libklog/base/random.h"
#include "libklog/client/local/conditional_sink.h"
#include "libklog/client/remote/remote.h"
#include "libklog/storage/topic/node_file.h"
#include "libklog/storage/topic/partition_directories.h"
#include "libklog/storage/transaction/dead_writers.h"

namespace klog {
namespace {

constexpr size_t files_per_partition = 6;
constexpr size_t max_open_partitions = 2048;
/// In a topic with more partitions, one record is not worth a look at each.
constexpr size_t max_counted_partitions = 64;

Topic find_or_create(const LogDirectory& directory, const Target& target, const SinkOptions& options) {
  TopicEditor::check(target.topic, options.new_topic);
  refuse_on_cluster_node(directory);
  if (!options.create) return directory.topic(target.topic);
  if (auto topic = directory.find_topic(target.topic)) return std::move(*topic);
  if (options.expected_offset > Offset(0)) {
    fail(ErrorCode::condition_failed, "{} does not exist, so its next offset is not {}", target.path,
         *options.expected_offset);
  }
  const int32_t count = options.new_topic.partitions.value_or(directory.default_partition_count());
  if (target.partition >= count) fail_no_room_in_new_topic(target);
  TopicEditor::check_before_opening(directory, target.topic);
  TopicEditor editor(directory, options.notify);
  // Another writer may have been first.
  if (auto topic = directory.find_topic(target.topic)) return std::move(*topic);
  return editor.create(target.topic, options.new_topic);
}

}  // namespace

LocalSink::LocalSink(FileSystem& fs, const Target& target, SinkOptions options)
    : directory_(fs, target.log_directory),
      options_(std::move(options)),
      topic_(find_or_create(directory_, target, options_)),
      claim_(fs, directory_.path()),
      settings_(directory_.settings_of(topic_)),
      max_open_(std::min(partitions_that_fit_the_file_limit(files_per_partition), max_open_partitions)) {
  finish_dead_transactions_in_passing(directory_);
}

void LocalSink::refresh() {
  const auto file = FileStamp::of(directory_.fs(), directory_.topic_file(topic_.name));
  const auto defaults = FileStamp::of(directory_.fs(), directory_.entry(file_name::defaults));
  if (file == FileStamp() || (file == topic_file_ && defaults == defaults_file_)) return;
  Topic topic = directory_.topic(topic_.name);
  if (topic_.has_policy && topic.id != topic_.id)
    fail(ErrorCode::not_found, "the topic {} was deleted", topic_.name);
  topic_file_ = file;
  defaults_file_ = defaults;
  topic_ = std::move(topic);
  settings_ = directory_.settings_of(topic_);
  for (auto& [number, partition] : open_) partition.writer.configure(settings_);
}

/// After N records have gone round robin, the next goes to partition N modulo the number of partitions.
int32_t LocalSink::round_robin_start() {
  const auto records_in = [&](int32_t number) {
    const PartitionDirectory partition = directory_.partition({topic_.name, number});
    uint64_t records = 0;
    best_effort("the count only spreads records, and the partition's writer meets the error", [&] {
      if (const auto tail_checkpoint = partition.tail_checkpoint(partition.state()))
        records = tail_checkpoint->end.next_offset.value;
    });
    return records;
  };
  const std::vector<int32_t>& numbers = topic_.partitions;
  if (numbers.size() > max_counted_partitions) {
    // Round robin leaves the first partitions one record ahead of the rest. After other writes, any will do.
    const uint64_t in_last = records_in(numbers.back());
    const uint64_t lead = records_in(numbers.front()) - in_last;
    if (lead > 1) return numbers[std::hash<std::string>()(random_bytes(sizeof(size_t))) % numbers.size()];
    return *std::partition_point(numbers.begin(), numbers.end() - 1,
                                 [&](int32_t number) { return records_in(number) > in_last; });
  }
  uint64_t records = 0;
  for (const int32_t number : numbers) records += records_in(number);
  return static_cast<int32_t>(records % topic_.partition_count());
}

PartitionWriter& LocalSink::writer_of(int32_t partition) {
  auto found = open_.lower_bound(partition);
  if (found != open_.end() && found->first == partition) return found->second.writer;
  if (open_.size() >= max_open_) {
    // Writes tend to go round, so the partition just before this one is the last to be needed again.
    const auto evicted = std::prev(found == open_.begin() ? open_.end() : found);
    settle(evicted->first, evicted->second);
    open_.erase(evicted);
  }
  PartitionDirectory place = directory_.partition({topic_.name, partition});
  if (!directory_.fs().exists(place.directory()) || first_announced_partition(directory_, topic_.name))
    TopicEditor(directory_, options_.notify).complete(topic_, partition, options_.new_topic.audience);
  PartitionWriter writer(PartitionAccess(std::move(place), claim_, options_.notify), settings_);
  return open_.emplace(partition, OpenPartition{std::move(writer)}).first->second.writer;
}

void LocalSink::write(int32_t partition, std::span<char> batch) {
  append_under_one_lock(partition, {&batch, 1});
}

void LocalSink::write_all(int32_t partition, std::span<const std::span<char>> batches) {
  if (options_.sync == SyncPolicy::each_batch || !writes_straight())
    return BatchSink::write_all(partition, batches);
  writer_of(partition).expect_to_be_alone();  // Only a long append writes this way.
  append_under_one_lock(partition, batches);
}

void LocalSink::append_under_one_lock(int32_t partition, std::span<const std::span<char>> batches) {
  PartitionWriter& writer = writer_of(partition);
  {
    PartitionWriter::WriteGuard guard = writer.lock_for_write();
    for (const std::span<char> batch : batches) note_stored(partition, guard.append(batch));
  }
  if (options_.sync == SyncPolicy::on_settle) return writer.begin_write_back();
  settle(partition, open_.at(partition));
}

void LocalSink::note_stored(int32_t partition, OffsetRange offsets) {
  stored_ += offsets.size();
  std::vector<OffsetRange>& waiting = open_.at(partition).unacknowledged;
  if (!waiting.empty() && waiting.back().end == offsets.start) {
    waiting.back().end = offsets.end;
  } else {
    waiting.push_back(offsets);
  }
}

void LocalSink::settle() {
  // One partition's failure must not leave the others unsynced.
  std::exception_ptr first_failure;
  for (auto& [number, partition] : open_) {
    try {
      settle(number, partition);
    } catch (const Error&) {
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  if (first_failure) std::rethrow_exception(first_failure);
}

void LocalSink::settle(int32_t number, OpenPartition& partition) {
  const std::vector<OffsetRange> waiting = std::exchange(partition.unacknowledged, {});
  if (waiting.empty()) return;
  if (options_.sync != SyncPolicy::never) partition.writer.sync();
  if (!acknowledge_) return;
  for (const OffsetRange offsets : waiting) acknowledge_(number, offsets);
}

std::unique_ptr<BatchSink> make_batch_sink(FileSystem& fs, const Target& target, const SinkOptions& options) {
  if (target.cluster) return make_remote_sink(target, options);
  if (options.expected_offset) return std::make_unique<ConditionalSink>(fs, target, options);
  return std::make_unique<LocalSink>(fs, target, options);
}

}  // namespace klog
