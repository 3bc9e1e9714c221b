#include "libklog/broker/handlers/reassignments.h"

#include "libklog/broker/handlers/node_handlers.h"
#include "libklog/broker/handlers/topic_rules.h"
#include "libklog/broker/quotas/move_throttles.h"
#include "libklog/format/file_names.h"
#include "libklog/metadata/model/placement.h"

namespace klog {
namespace {

using enum KafkaError;

/// Changes to partitions, after each of which the partition's move gets its throttle.
class ThrottledEdits {
 public:
  using Edit = std::function<bool(PartitionRecord&)>;

  void add(const TopicMetadata& topic, int32_t number, Edit edit) {
    const MoveThrottles* throttles =
        &throttles_.try_emplace(topic.topic.name, quotas_, topic.topic.settings).first->second;
    const auto apply = [throttles, number, edit = std::move(edit)](PartitionRecord& record) {
      const bool has_changed = edit(record);
      return record.change([&] { record.throttle = throttles->rate_for(number, record); }) || has_changed;
    };
    edits_.push_back({topic.topic.id, number, apply});
  }

  /// Without edits it leaves the store alone, which a lone server needs.
  void write_to(MetadataStore& store) {
    if (edits_.empty()) return;
    // Another broker may just have set its rates, and this node's copy of the file may lack them.
    quotas_ = QuotaTable::decode(store.cluster_state().view->documents.get(file_name::quotas));
    store.edit_partitions(edits_);
  }

 private:
  QuotaTable quotas_;
  std::map<std::string, MoveThrottles> throttles_;
  PartitionEdits edits_;
};

/// A new replica that has got in sync stays until the old ones are all in sync too.
bool cancel_move(PartitionRecord& record) {
  const BrokerIds former = record.replicas;
  return !record.target.empty() && begin_move(record, former, record.throttle);
}

/// Returns an empty function if the partition is as the request wants it.
ThrottledEdits::Edit plan_reassignment(const PartitionRecord& record, const std::optional<BrokerIds>& to,
                                       const BrokerIds& serving, bool allows_other_count) {
  if (!to) {
    if (record.target.empty()) refuse(no_reassignment_in_progress, "the partition is not moving");
    return cancel_move;
  }
  BrokerIds allowed = record.holders();  // They may stay while they are down.
  allowed.insert(allowed.end(), serving.begin(), serving.end());
  check_placement(*to, allowed);
  if (!allows_other_count && to->size() != record.destination().size()) {
    refuse(invalid_replication_factor, "the number of replicas would change from {} to {}",
           record.destination().size(), to->size());
  }
  if (record.target.empty() && record.replicas == *to && !record.wanted_replicas) return nullptr;
  return [replicas = *to](PartitionRecord& stored) {
    return assign_replicas(stored, replicas, stored.throttle);
  };
}

}  // namespace

AlterPartitionReassignmentsResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                                           const Call<AlterPartitionReassignmentsRequest>& call) {
  using Asked = AlterPartitionReassignmentsRequest::Partition;
  const bool allows_other_count = call.request.allows_other_count;
  AlterPartitionReassignmentsResponse response{.allows_other_count = allows_other_count};
  attempt(log, RetryAs::admin_request, [&] {
    const auto roster = cache.roster();
    ThrottledEdits edits;
    auto answers = answer_each(call.request.topics, [&](const std::string& name, const Asked& asked) {
      ExplainedOutcome answer{asked.partition};
      attempt(log, RetryAs::admin_request, [&] {
        const auto topic = cache.get(name);
        auto edit = plan_reassignment(topic->partition(asked.partition), asked.replicas, roster->serving,
                                      allows_other_count);
        if (edit) edits.add(*topic, asked.partition, std::move(edit));
      }).write_to(answer);
      return answer;
    });
    edits.write_to(store);
    response.topics = std::move(answers);
  }).write_to(response);
  return response;
}

void rethrottle_moves(MetadataCache& cache, MetadataStore& store, const std::vector<std::string>& topics) {
  ThrottledEdits edits;
  for (const std::string& name : topics) {
    const auto topic = cache.find(name);
    if (!topic) continue;
    for (const int32_t number : topic->topic.partitions) {
      if (!topic->partition(number).target.empty())
        edits.add(*topic, number, [](PartitionRecord& /*record*/) { return false; });
    }
  }
  edits.write_to(store);
}

std::vector<std::string> topics_with_throttled_replicas(MetadataCache& cache) {
  std::vector<std::string> names = cache.topic_names();
  std::erase_if(names, [&](const std::string& name) {
    std::shared_ptr<const TopicMetadata> topic;
    best_effort("a topic that cannot be read is not moving", [&] { topic = cache.find(name); });
    return !topic || (!topic->topic.settings.contains(throttled_leaders_setting) &&
                      !topic->topic.settings.contains(throttled_followers_setting));
  });
  return names;
}

}  // namespace klog
