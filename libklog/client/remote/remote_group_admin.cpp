#include "libklog/base/escape.h"
#include "libklog/client/progress_memo.h"
#include "libklog/client/remote/bulk_requests.h"
#include "libklog/client/remote/group_descriptions.h"
#include "libklog/client/remote/remote.h"
#include "libklog/client/remote/remote_cursor.h"
#include "libklog/client/remote/remote_group.h"
#include "libklog/client/remote/remote_topics.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/protocol/messages/delete_groups.h"
#include "libklog/protocol/messages/describe_groups.h"
#include "libklog/protocol/messages/offset_delete.h"

namespace klog {
namespace {

class RemoteGroupAdmin final : public GroupAdmin {
 public:
  explicit RemoteGroupAdmin(const Target& target) : target_(target), cluster_(target) {
    cluster_.retrying([&] {
      // A missing topic is an error, as on a path.
      if (target_.kind != Target::Kind::directory) cluster_.topics(target_);
      cluster_.brokers();  // Only the others can tell that a silent coordinator is gone, and who follows it.
    });
  }

  std::vector<std::string> names() override {
    std::vector<std::string> names;
    for (const auto& [name, group] : groups_in_use()) names.push_back(name);
    return names;
  }

  std::vector<GroupDescription> describe_all() override { return measured(groups_in_use()); }

  GroupDescription describe(const std::string& group) override {
    return std::move(measured({{group, known(group)}}).front());
  }

  Positions committed(const std::string& group) override {
    Positions positions = RemoteGroup(cluster_, group).committed();
    std::erase_if(positions, [&](const auto& entry) { return !target_.selects(entry.first); });
    return positions;
  }

  void alter_with_metadata(const std::string& name, const Plan& plan, const Metadata& metadata) override {
    RemoteGroup group(cluster_, name);
    for (const auto& [id, text] : metadata) group.metadata(id) = text;
    if (!group.commit(plan(committed(name)))) fail_live(name);
  }

  void remove(const std::string& name) override {
    const Known found = known(name);
    if (found.members > 0U) fail_live(name);
    RemoteGroup group(cluster_, name);
    // As on a path, a group goes with its last offset.
    const bool is_all = group.committed().size() == found.rows.size();
    group.retrying([&](int32_t coordinator) {
      if (is_all) {
        auto response = cluster_.call(coordinator, DeleteGroupsRequest{{name}});
        return group.check(sole(response.groups).error);
      }
      OffsetDeleteRequest request{name};
      for (const auto& [id, row] : found.rows) add_partition(request.topics, id.topic, id.partition);
      const auto response = cluster_.call(coordinator, std::move(request));
      group.check(response.error);
      for (const auto& topic : response.topics) {
        for (const PartitionOutcome& outcome : topic.partitions) group.check(outcome.error);
      }
    });
  }

 private:
  struct Known {
    std::optional<size_t> members = 0;                  ///< Nothing if the user may not see them.
    std::map<TopicPartition, GroupProgress> rows = {};  ///< Those that it has committed or is reading.

    /// A server remembers a group for a while after its last member and offset. A path lists no such group.
    bool is_in_use() const { return members != 0U || !rows.empty(); }
    GroupProgress& row(const TopicPartition& id) {
      return rows.try_emplace(id, GroupProgress{id}).first->second;
    }
    std::set<std::string> topics() const {
      std::set<std::string> names;
      for (const auto& [id, row] : rows) names.insert(id.topic);
      return names;
    }
  };
  using KnownGroups = std::map<std::string, Known>;
  using Logs = std::map<TopicPartition, OffsetRange>;

  [[noreturn]] static void fail_live(const std::string& group) {
    fail(ErrorCode::busy, "the group {} has members; stop them first", quote(group));
  }

  KnownGroups groups_in_use() {
    const Coordinators listed = list_remote_groups(cluster_);
    auto states = try_describe_groups(cluster_, listed);
    auto commits = try_fetch_commits(cluster_, listed);
    KnownGroups groups;
    for (const auto& [name, coordinator] : listed) {
      const auto state = states.extract(name);
      const auto offsets = commits.extract(name);
      auto group = state && offsets ? combine(state.mapped(), offsets.mapped()) : find(name);
      if (group && group->is_in_use()) groups.emplace(name, std::move(*group));
    }
    return groups;
  }

  std::optional<Known> find(const std::string& name) {
    RemoteGroup group(cluster_, name);
    const auto state = group.retrying([&](int32_t coordinator) {
      auto described = ask_group_descriptions(cluster_, coordinator, std::span(&name, 1));
      group.check(sole(described).error);
      return sole(described);
    });
    return combine(state, group.commits());
  }

  /// Returns nothing unless the group exists and reads the target.
  std::optional<Known> combine(const DescribeGroupsResponse::Group& state,
                               const GroupOffsets& offsets) const {
    Known found{state.members.size()};
    if (state.state == state_with_hidden_members) found.members.reset();
    for (const auto& [id, commit] : offsets) found.row(id).committed = commit.offset;
    for (const auto& member : state.members) {
      if (state.protocol_type != "consumer") break;
      for (const TopicPartition& id : decode_consumer_assignment(member.assignment.bytes))
        found.row(id).member = member.id;
    }
    std::erase_if(found.rows, [&](const auto& entry) { return !target_.selects(entry.first); });
    const bool exists = state.error == KafkaError::none && state.state != "Dead";
    if (found.rows.empty() && !(exists && target_.selects_all())) return std::nullopt;
    return found;
  }

  Known known(const std::string& name) {
    if (auto group = find(name)) return std::move(*group);
    fail_no_group(name, target_, names());
  }

  /// The selected partitions of each topic that one of the groups reads.
  std::map<std::string, std::vector<TopicPartition>> partitions_read_by(const KnownGroups& groups) {
    std::set<std::string> names;
    for (const auto& [name, group] : groups) names.merge(group.topics());
    std::map<std::string, std::vector<TopicPartition>> partitions;
    for (const Topic& topic : cluster_.retrying([&] { return cluster_.find_topics(names); })) {
      for (const int32_t number : topic.partitions) {
        if (target_.selects({topic.name, number})) partitions[topic.name].push_back({topic.name, number});
      }
    }
    return partitions;
  }

  std::vector<GroupDescription> measured(KnownGroups groups) {
    auto partitions = partitions_read_by(groups);
    std::vector<TopicPartition> all;
    for (const auto& [topic, ids] : partitions) all.insert(all.end(), ids.begin(), ids.end());
    const Logs logs = try_find_logs(cluster_, patience_, all);
    ProgressMemo memo;
    std::vector<GroupDescription> descriptions;
    for (auto& [name, group] : groups) {
      for (const std::string& topic : group.topics()) {
        for (const TopicPartition& id : partitions[topic])
          memo.fill_in(group.row(id), [&](GroupProgress& row) { measure(row, logs); });
      }
      descriptions.push_back({name, group.members});
      for (auto& [id, row] : group.rows) descriptions.back().partitions.push_back(std::move(row));
    }
    return descriptions;
  }

  void measure(GroupProgress& row, const Logs& logs) {
    const Offset seen = row.committed.value_or(Offset(0));
    const auto known = logs.find(row.id);
    const auto failure = cluster_.unless_offline(row.id, patience_, [&] {
      const OffsetRange log = known != logs.end() && known->second.end >= seen
                                  ? known->second
                                  : OffsetRange{find_remote_start(cluster_, row.id),
                                                find_remote_end_since(cluster_, row.id, seen)};
      const ConsumerOptions committed_only;
      RemoteCursor cursor(cluster_, row.id, committed_only);
      row.measure(log, cursor);
    });
    if (failure) row.why_offline = failure->what();
  }

  Target target_;
  Cluster cluster_;
  Patience patience_{patience_for_election};
};

}  // namespace

std::unique_ptr<GroupAdmin> make_remote_group_admin(const Target& target) {
  return std::make_unique<RemoteGroupAdmin>(target);
}

}  // namespace klog
