#include "libklog/base/any_readable.h"
#include "libklog/base/escape.h"
#include "libklog/base/scope_exit.h"
#include "libklog/client/remote/remote.h"
#include "libklog/client/remote/remote_consumer.h"
#include "libklog/client/remote/remote_member.h"
#include "libklog/client/remote/remote_topics.h"
#include "libklog/client/transactions.h"

namespace klog {
namespace {

class RemoteGroupConsumer final : public GroupConsumer {
 public:
  RemoteGroupConsumer(const std::vector<Target>& targets, const ConsumerOptions& options,
                      const GroupOptions& group)
      : options_(options), group_options_(group), all_(targets, options), group_(all_.cluster(), group.name) {
    wanted_ = all_.selected();
    unstored_ = first_offsets(targets);
    if (!group.commits) return;
    // A group that refuses these offsets has members, and so is not new.
    group_.commit(std::exchange(unstored_, {}));
    member_.emplace(targets.front(), group.name);
    member_->join(*wanted_);
  }

  Changes poll(const WaitLimit& limit) override {
    all_.cluster().stop_retrying_on(limit.interrupt);
    Changes changes;
    const bool was_settled = is_settled_;
    member_ ? follow_group(changes) : take_up(all_.selected(), changes);
    if (!changes.empty() || is_settled_ != was_settled) return changes;
    if (options_.follows || !has_passed(limit.deadline)) all_.wait(limit, bell(), changes);
    return changes;
  }

  void seek_to_committed(Cursor& cursor) override { cursor.resume(start_of(cursor.id())); }

  void commit(const Positions& positions) override {
    bool is_taken = true;
    if (member_) run_commit([&] { is_taken = group_.commit_reading(positions, topic_ids_, identity_); });
    if (is_taken) return;
    if (!std::exchange(is_expelled_, true)) {
      options_.events.notice(
          fmt::format("the group {} has gone on without this member, so its last records will be read again",
                      quote(group_.name())));
    }
  }

  bool is_settled() const override { return is_settled_ && !is_expelled_; }
  void leave() override { member_.reset(); }
  void before_handover(std::function<void()> finish) override { finish_ = std::move(finish); }
  void wake_on(int bell) override { bells_ = AnyReadable{bell, member_ ? member_->bell() : -1}; }

  std::string topic_id(const TopicPartition& id) const override {
    const Uuid& read = ids_when_taken_.at(id.topic);
    return read == Uuid() ? "" : read.text();
  }

  std::optional<OffsetCommit> read_commit(const TopicPartition& id) override {
    return group_.stable_commit(id);
  }

  bool has_reached(const TopicPartition& id, Offset offset) override {
    return offset <= find_remote_end_since(all_.cluster(), id, offset);
  }

  bool commit_with_metadata(const TopicPartition& id, Offset offset, const std::string& metadata) override {
    group_.metadata(id) = metadata;
    commit({{id, offset}});
    return !is_expelled_ && topic_ids_.contains(id.topic);
  }

  void commit_within(Transactions& transactions, const TopicPartition& id, Offset offset) override {
    run_commit([&] {
      group_.commit_reading({{id, offset}}, topic_ids_, identity_, [&](const GroupOffsets& offsets) {
        if (!offsets.empty())
          transactions.commit_offsets({group_.name(), identity_.id, identity_.generation}, offsets);
        transactions.commit();
      });
    });
  }

 private:
  int bell() const {
    if (bells_) return bells_->descriptor();
    return member_ ? member_->bell() : -1;
  }

  /// Commits with some grace, since the last commit comes after the caller's limit, and what is not committed
  /// will be read again.
  void run_commit(const std::function<void()>& commit) {
    all_.cluster().set_grace(Duration(4000));
    const ScopeExit restore([&] { all_.cluster().set_grace({}); });
    try {
      const size_t topics = topic_ids_.size();
      commit();
      if (topic_ids_.size() < topics) {
        all_.look_again();
        has_lost_topic_ = true;
      }
    } catch (const CutShort& error) {
      fail(ErrorCode::io, "{}; the last records are not committed", error.what());
    }
  }
  /// The offsets that the reset policy gives to the targets in which the group is new.
  Positions first_offsets(const std::vector<Target>& targets) {
    Positions first;
    if (group_options_.reset == OffsetReset::earliest) return first;
    const Positions known = group_.committed();
    for (const Target& target : targets) {
      if (std::ranges::any_of(known, [&](const auto& entry) { return target.selects(entry.first); }))
        continue;
      if (group_options_.reset == OffsetReset::fail) fail_new_group(group_.name(), target);
      for (const TopicPartition& id : *wanted_) {
        if (target.selects(id)) first[id] = find_remote_end(all_.cluster(), id, options_.isolation);
      }
    }
    return first;
  }

  /// Follows the group's rebalances. One call gives the old assignment up, and a later one takes the new.
  void follow_group(Changes& changes) {
    const RemoteConsumer::Partitions selected = all_.selected();
    if (selected != wanted_ && *selected == *wanted_) wanted_ = selected;
    const bool has_other_partitions = selected != wanted_;
    const auto assignment = member_->assignment();
    if (!assignment) return;
    if (assignment->is_revoked || is_expelled_ || has_lost_topic_ || has_other_partitions) {
      if (finish_ && !is_expelled_) finish_();
      all_.hold(nullptr, changes);
      topic_ids_.clear();
      is_settled_ = is_expelled_ = has_lost_topic_ = false;
      wanted_ = all_.selected();
      member_->join(*wanted_);
    } else if (!is_settled_) {
      identity_ = assignment->member;
      take_up(assignment->partitions, changes);
    }
  }

  /// The offsets are read only once the partitions are owned, and so after their last owners' commits.
  void take_up(const RemoteConsumer::Partitions& partitions, Changes& changes) {
    all_.hold(partitions, changes);
    is_settled_ = true;
    if (changes.added.empty()) return;
    for (const Cursor* cursor : changes.added) {
      const TopicPartition& id = cursor->id();
      if (member_ && !topic_ids_.contains(id.topic))
        topic_ids_[id.topic] = all_.cluster().retrying([&] { return all_.cluster().placement(id).topic_id; });
    }
    ids_when_taken_ = topic_ids_;
    const bool in_transactions = group_options_.commits_in_transactions;
    GroupOffsets commits = group_.commits(member_ && !in_transactions ? RemoteGroup::Pending::await
                                                                      : RemoteGroup::Pending::ignore);
    std::erase_if(commits, [](const auto& entry) { return entry.second.offset < Offset(0); });
    Positions committed;
    for (const auto& [id, commit] : commits) committed[id] = commit.offset;
    committed.merge(std::exchange(unstored_, {}));
    for (const Cursor* cursor : changes.added) {
      if (in_transactions) group_.metadata(cursor->id()) = commits[cursor->id()].metadata;
      committed_.erase(cursor->id());
      committed_.insert(committed.extract(cursor->id()));
    }
  }

  Offset start_of(const TopicPartition& id) {
    if (const auto commit = committed_.find(id); commit != committed_.end()) {
      const Offset end = find_remote_end_since(all_.cluster(), id, commit->second);
      if (commit->second <= end) return commit->second;
      report_commit_beyond_end(id, commit->second, end, group_options_.reset, options_.events.notice);
    }
    return find_remote_start(all_.cluster(), id);
  }

  ConsumerOptions options_;
  GroupOptions group_options_;
  RemoteConsumer all_;
  RemoteGroup group_;
  RemoteConsumer::Partitions wanted_;
  Positions unstored_;   ///< What the reset policy gives to a new group, if this member does not commit it.
  Positions committed_;  ///< The group's offsets as they were when this member got each partition.
  std::optional<RemoteMember> member_;  ///< Only if it commits.
  MemberIdentity identity_;
  bool is_settled_ = false;
  bool is_expelled_ = false;
  RemoteGroup::TopicIds topic_ids_;       ///< Of the topics in its share.
  bool has_lost_topic_ = false;           ///< A commit has found one of them deleted.
  RemoteGroup::TopicIds ids_when_taken_;  ///< Like topic_ids_, with the topics that have been deleted since.
  std::function<void()> finish_;
  std::optional<AnyReadable> bells_;  ///< The member's bell and the one of wake_on().
};

}  // namespace

std::unique_ptr<GroupConsumer> make_remote_group_consumer(const std::vector<Target>& targets,
                                                          const ConsumerOptions& options,
                                                          const GroupOptions& group) {
  for (const Target& target : targets) {
    target.check_fit_for_groups();
    if (target.partition && group.commits)
      fail(ErrorCode::invalid_argument,
           "on a URL, a group shares whole topics; --partition with --group is for paths");
  }
  const ClientOptions& client = targets.front().cluster->options;
  if (client.heartbeat_interval >= client.session_timeout)
    fail(ErrorCode::invalid_argument, "heartbeat.interval.ms must be less than session.timeout.ms");
  return std::make_unique<RemoteGroupConsumer>(targets, options, group);
}

}  // namespace klog
