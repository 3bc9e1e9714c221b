#include "libklog/broker/handlers/node_handlers.h"
#include "libklog/metadata/model/election.h"
#include "libklog/protocol/api_error.h"

namespace klog {
namespace {

using enum KafkaError;

/// The elections of one request. Each is tried on a copy of the cache's record, so that the store hears only
/// of those that change something. On a lone server none does.
class LeaderElections {
 public:
  LeaderElections(MetadataCache& cache, ElectLeadersRequest::Type type, const Notify& log)
      : cache_(cache),
        log_(log),
        elect_(type == ElectLeadersRequest::Type::unclean ? elect_unclean : elect_preferred),
        serving_(cache.roster()->serving) {}

  /// `answer` must stay where it is until hold() has returned.
  void plan(const std::string& name, ExplainedOutcome& answer) {
    attempt(log_, RetryAs::admin_request, [&] {
      const auto topic = cache_.get(name);
      PartitionRecord record = topic->partition(answer.partition);
      if (const KafkaError error = elect_(record, serving_); error != none)
        throw ApiError(error, describe(error));
      const auto apply = [this, &answer](PartitionRecord& stored) {
        const KafkaError error = elect_(stored, serving_);
        // A write whose answer was lost is repeated, and then finds its own leader.
        answer.error = error == election_not_needed ? none : error;
        return error == none;
      };
      edits_.push_back({topic->topic.id, answer.partition, apply});
      planned_.push_back(&answer);
    }).write_to(answer);
  }

  void hold(MetadataStore& store) {
    if (edits_.empty()) return;
    const Outcome stored = attempt(log_, RetryAs::admin_request, [&] { store.edit_partitions(edits_); });
    if (stored.error == none) return;
    for (ExplainedOutcome* answer : planned_) stored.write_to(*answer);
  }

 private:
  MetadataCache& cache_;
  const Notify& log_;
  KafkaError (*elect_)(PartitionRecord&, const BrokerIds&);
  BrokerIds serving_;
  PartitionEdits edits_;
  std::vector<ExplainedOutcome*> planned_;
};

ByTopic<int32_t> every_partition(MetadataCache& cache) {
  ByTopic<int32_t> all;
  for (const std::string& name : cache.topic_names()) {
    std::shared_ptr<const TopicMetadata> topic;
    if (!best_effort("a topic that cannot be read has no election", [&] { topic = cache.get(name); }))
      continue;
    for (const int32_t number : topic->topic.partitions) add_partition(all, name, number);
  }
  return all;
}

}  // namespace

ElectLeadersResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                            const Call<ElectLeadersRequest>& call) {
  using Type = ElectLeadersRequest::Type;
  const ElectLeadersRequest& request = call.request;
  if (request.type != Type::preferred && request.type != Type::unclean) return {.error = invalid_request};
  ElectLeadersResponse response;
  const Outcome whole = attempt(log, RetryAs::admin_request, [&] {
    LeaderElections elections(cache, request.type, log);
    const auto unanswered = [](const std::string& /*topic*/, int32_t number) {
      return ExplainedOutcome{number};
    };
    response.topics = answer_each(request.topics ? *request.topics : every_partition(cache), unanswered);
    for (auto& topic : response.topics) {
      for (ExplainedOutcome& answer : topic.partitions) elections.plan(topic.name, answer);
    }
    elections.hold(store);
  });
  response.error = whole.error;
  if (request.topics) return response;
  // Whoever asks for all partitions hears only of those that have needed an election.
  for (auto& topic : response.topics) {
    std::erase_if(topic.partitions,
                  [](const ExplainedOutcome& answer) { return answer.error == election_not_needed; });
  }
  return response;
}

}  // namespace klog
