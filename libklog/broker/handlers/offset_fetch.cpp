#include "libklog/broker/handlers/group_handlers.h"
#include "libklog/broker/handlers/offset_topics.h"

namespace klog {
namespace {

/// One group's part of an OffsetFetch.
class GroupFetch {
 public:
  using Answer = OffsetFetchResponse::Group;

  GroupFetch(MetadataCache& cache, const Call<OffsetFetchRequest>& call, OffsetFetchRequest::Group asked)
      : cache_(cache),
        asked_(std::move(asked)),
        topics_(cache, call, asked_.topics.value_or(ByTopic<int32_t>()), AccessOperation::describe),
        permits_(call.permits),
        is_by_id_(call.version() >= OffsetFetchRequest::first_version_by_id),
        requires_stable_(call.request.requires_stable) {}

  const std::string& group() const { return asked_.group; }

  /// Nothing if the caller does not speak as a member.
  std::optional<Caller> member() const {
    const std::string id = asked_.member_id.value_or("");
    if (id.empty() && asked_.member_epoch < 0) return std::nullopt;
    return Caller{.member_id = id, .generation = asked_.member_epoch, .knows_member_epochs = true};
  }

  void fetch(GroupCoordinator& groups, const Reply<FetchedOffsets>& reply) const {
    if (!asked_.topics) return groups.fetch_offsets(asked_.group, reply);
    Partitions partitions;
    for (const auto& [name, numbers] : *asked_.topics) {
      for (const int32_t number : numbers) partitions.insert({topics_.at(name).name, number});
    }
    groups.fetch_offsets_in(asked_.group, std::move(partitions), reply);
  }

  Answer answer(KafkaError error, FetchedOffsets fetched) const {
    if (error != KafkaError::none) fetched = {};
    if (!requires_stable_) fetched.unstable.clear();
    if (!asked_.topics) return error == KafkaError::none ? answer_all(fetched) : Answer{group(), {}, error};
    // The oldest version has no error for the whole group, so each partition carries it too.
    const auto answer_one = [&](const std::string& name, int32_t partition) {
      const OffsetTopics::Entry& topic = topics_.at(name);
      const KafkaError refusal = error != KafkaError::none ? error : topic.error;
      if (refusal == KafkaError::none) return commit_in(fetched, {topic.name, partition});
      return OffsetFetchResponse::Partition{.partition = partition, .error = refusal};
    };
    return {group(), answer_each(*asked_.topics, answer_one), error};
  }

 private:
  static OffsetFetchResponse::Partition commit_in(const FetchedOffsets& fetched, const TopicPartition& id) {
    if (fetched.unstable.contains(id))
      return {.partition = id.partition, .error = KafkaError::unstable_offset_commit};
    const auto found = fetched.offsets.find(id);
    if (found == fetched.offsets.end()) return {.partition = id.partition};
    const Commit& commit = found->second;
    return {id.partition, commit.offset, commit.leader_epoch, commit.metadata};
  }

  Answer answer_all(FetchedOffsets& fetched) const {
    for (const TopicPartition& id : fetched.unstable) fetched.offsets.try_emplace(id);
    Answer all{group()};
    for (const auto& [id, commit] : fetched.offsets)
      add_partition(all.topics, id.topic, commit_in(fetched, id));
    if (!is_by_id_) return all;
    if (!best_effort("the client hears that it should try again", [&] { name_by_id(all.topics); }))
      return {group(), {}, KafkaError::coordinator_not_available};
    return all;
  }

  /// Leaves out the topics that are gone, and those that the peer may not describe.
  void name_by_id(ByTopic<OffsetFetchResponse::Partition>& topics) const {
    for (auto& topic : topics) {
      const auto found = cache_.find(topic.name);
      const bool is_shown =
          found && (!permits_ || permits_->has(AccessOperation::describe, ResourceKind::topic, topic.name));
      topic.name = is_shown ? cache_.id_of(*found).text() : "";
    }
    std::erase_if(topics, [](const auto& topic) { return topic.name.empty(); });
  }

  MetadataCache& cache_;
  OffsetFetchRequest::Group asked_;
  OffsetTopics topics_;
  std::optional<Permits> permits_;
  bool is_by_id_;
  bool requires_stable_;
};

}  // namespace

void handle(GroupCoordinator& groups, MetadataCache& cache, Call<OffsetFetchRequest> call) {
  using Fetched = OffsetFetchResponse::Group;
  const bool names_one = call.version() < 8;
  std::vector<OffsetFetchRequest::Group> wanted = std::exchange(call.request.groups, {});
  if (names_one) wanted = {{.group = call.request.group, .topics = std::move(call.request.topics)}};
  std::set<std::string> seen;  // A small request that repeats a name must not get a vast answer.
  std::vector<std::shared_ptr<const GroupFetch>> parts;
  for (OffsetFetchRequest::Group& asked : wanted) {
    if (seen.insert(asked.group).second)
      parts.push_back(std::make_shared<const GroupFetch>(cache, call, std::move(asked)));
  }

  const auto fetch = [&groups](const std::shared_ptr<const GroupFetch>& part, auto answer) {
    const Reply<FetchedOffsets> reply = [part, answer](KafkaError error, FetchedOffsets fetched) {
      answer(part->answer(error, std::move(fetched)));
    };
    const auto member = part->member();
    if (!member) return part->fetch(groups, reply);
    groups.admit_fetch(part->group(), *member, [&groups, part, reply](KafkaError error) {
      error == KafkaError::none ? part->fetch(groups, reply) : reply(error, {});
    });
  };
  gather<Fetched>(parts, fetch, [call = std::move(call), names_one](std::vector<Fetched> fetched) {
    if (!names_one) return call.reply({.groups = std::move(fetched)});
    call.reply({.topics = std::move(fetched.front().topics), .error = fetched.front().error});
  });
}

}  // namespace klog
