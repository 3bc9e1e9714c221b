#include "libklog/coordinator/transactions/marker_writer.h"

#include "libklog/coordinator/runtime/reply.h"

namespace klog {
namespace {

/// No request is under way for so long.
constexpr Duration memory_of_repeats = std::chrono::hours(24);

}  // namespace

void MarkerWriter::write(const WriteMarkersRequest& request, std::function<void(WriteMarkersResponse)> done) {
  std::vector<std::pair<TopicPartition, LeaderEpoch>> targets;
  for (const auto& [name, partitions] : request.topics) {
    for (const auto& asked : partitions) targets.push_back({{name, asked.partition}, asked.leader_epoch});
  }
  const auto ask = [&](const auto& target, auto answer) {
    const Outcome refusal =
        attempt(log_, [&] { append(request, {target.first, request.producer_id}, target.second, answer); });
    if (refusal.error != KafkaError::none) answer(refusal.error);
  };
  gather<KafkaError>(targets, ask, [targets, done = std::move(done)](const std::vector<KafkaError>& errors) {
    WriteMarkersResponse response;
    for (size_t i = 0; i < targets.size(); ++i) {
      const TopicPartition& id = targets[i].first;
      add_partition(response.topics, id.topic, PartitionOutcome{id.partition, errors[i]});
    }
    done(std::move(response));
  });
}

void MarkerWriter::append(const WriteMarkersRequest& request, const Key& key, LeaderEpoch leader_epoch,
                          const std::function<void(KafkaError)>& done) {
  const TopicPartition& id = key.first;
  const auto partition = partitions_.leader(metadata_.get(id.topic), id.partition, leader_epoch);
  const Attempt order{request.coordinator_epoch, request.attempt};
  if (request.is_repeated) note_repeat(key, order);
  MarkerRequest marker;
  marker.marker = {request.producer_id, request.epoch,
                   request.commits ? ControlType::commit : ControlType::abort,
                   std::max(request.coordinator_epoch.value, 0)};
  marker.has_bumped_epoch = request.has_bumped_epoch;
  const auto is_dropped = std::make_shared<std::atomic<bool>>(false);
  marker.is_wanted = [this, key, order, is_dropped] { return !(*is_dropped = is_overtaken(key, order)); };
  marker.deadline = deadline_after(Duration(std::max(request.timeout_ms, 0)));
  marker.done = [done, is_dropped](const Outcome& outcome, bool /*has_written*/) {
    done(*is_dropped ? KafkaError::transaction_coordinator_fenced : outcome.error);
  };
  partition->append_marker(std::move(marker));
}

void MarkerWriter::note_repeat(const Key& key, const Attempt& attempt) {
  const std::scoped_lock guard(mutex_);
  if (has_passed(next_pruning_)) {
    std::erase_if(repeats_, [](const auto& entry) { return has_passed(entry.second.forgotten_at); });
    next_pruning_ = deadline_after(std::chrono::hours(1));
  }
  Repeat& latest = repeats_.try_emplace(key, Repeat{attempt, {}}).first->second;
  latest = {std::max(latest.attempt, attempt), deadline_after(memory_of_repeats)};
}

bool MarkerWriter::is_overtaken(const Key& key, const Attempt& attempt) {
  const std::scoped_lock guard(mutex_);
  const auto found = repeats_.find(key);
  return found != repeats_.end() && attempt < found->second.attempt;
}

}  // namespace klog
