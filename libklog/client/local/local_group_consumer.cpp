#include "libklog/base/any_readable.h"
#include "libklog/client/group_consumer.h"
#include "libklog/client/local/local_consumer.h"
#include "libklog/client/remote/remote.h"
#include "libklog/client/transactions.h"
#include "libklog/group/committed_offsets.h"
#include "libklog/group/group_name.h"
#include "libklog/group/membership.h"
#include "libklog/storage/partition/relocation.h"
#include "libklog/storage/partition/tiered_segments.h"

namespace klog {
namespace {

/// A commit outlives its process at once. A power cut may undo the commits of this long, and their records
/// then come again.
constexpr Duration sync_interval{1000};

LogDirectory common_directory(FileSystem& fs, const std::vector<Target>& targets) {
  const Target& first = targets.front();
  for (const Target& target : targets) {
    target.check_fit_for_groups();
    if (!target.lies_beside(fs, first)) {
      fail(ErrorCode::invalid_argument, "a group belongs to one log directory, and {} and {} lie in two",
           first.path, target.path);
    }
  }
  return {fs, first.log_directory};
}

ConsumerOptions for_group(ConsumerOptions options, const GroupOptions& group) {
  options.skips_offsets_topic = true;
  if (group.reset == OffsetReset::fail) {
    options.events.lost = [](const TopicPartition& id, OffsetRange offsets) {
      throw Error(ErrorCode::condition_failed, describe_loss(id, offsets));
    };
  }
  return options;
}

class LocalGroupConsumer final : public GroupConsumer {
 public:
  LocalGroupConsumer(FileSystem& fs, const std::vector<Target>& targets, const ConsumerOptions& options,
                     const GroupOptions& group)
      : directory_(common_directory(fs, targets)),
        group_(group),
        follows_(options.follows),
        notify_(options.events.notice),
        all_(fs, targets, options) {
    note(all_.poll({}));
    if (!group_.commits) {
      unstored_ = first_offsets(targets, {});
      return;
    }
    join([&](std::span<const Member> others) {
      if (others.empty()) store_->take_over();
      store_->commit(first_offsets(targets, others));
      store_->sync();
    });
    all_.wake_for(membership_->files());
  }

  Changes poll(const WaitLimit& limit) override {
    if (has_passed(sync_due_)) sync();
    Changes changes;
    if (std::exchange(has_polled_, true) && (follows_ || !has_passed(limit.deadline))) {
      const Changes news = all_.poll({std::min(limit.deadline, sync_due_), with_bell(limit.interrupt)});
      note(news);
      changes.readable = news.readable;
    }
    // Only a follower is sure to hear of each change, so that a new record need not cost it a pass over all.
    if (!follows_ || all_.take_news_of_group() || !is_settled()) is_share_in_doubt_ = true;
    if (group_.commits)
      through_moves([&] {
        if (is_share_in_doubt_) rebalance();
      });
    if (is_share_in_doubt_) {
      const Partitions& owned = membership_ ? membership_->owned() : wanted_;
      let_go(owned, changes);
      take_up(owned, changes);
      is_share_in_doubt_ = false;
    }
    std::erase_if(changes.readable, [&](const Cursor* cursor) { return !holds(cursor); });
    return changes;
  }

  void commit(const Positions& positions) override {
    if (!group_.commits || positions.empty()) return;
    GroupOffsets offsets;
    for (const auto& [id, offset] : positions) {
      if (held_.contains(id)) offsets[id] = commit_of(id, offset);
    }
    through_moves([&] { store_->commit(offsets); });
    for (const auto& [id, commit] : offsets) held_.at(id).commit = commit;
    if (follows_) {
      for (const auto& [id, commit] : offsets) unsynced_.insert_or_assign(id, commit);
    }
    sync_due_ = std::min(sync_due_, deadline_after(sync_interval));
  }

  bool is_settled() const override { return !membership_ || membership_->is_settled(); }

  void leave() override {
    if (membership_) sync();
    membership_.reset();
  }

  void before_handover(std::function<void()> finish) override { finish_ = std::move(finish); }
  void wake_on(int bell) override { bell_ = bell; }

  std::string topic_id(const TopicPartition& id) const override { return held_.at(id).topic_id; }

  std::optional<OffsetCommit> read_commit(const TopicPartition& id) override {
    Held& held = held_.at(id);
    if (!held.knows_commit) held.commit = commit_in(read_group_offsets(directory_, group_.name), id);
    held.metadata = held.commit ? held.commit->metadata : "";
    return held.commit;
  }

  bool has_reached(const TopicPartition& id, Offset offset) override {
    const LogEnd end = find_log_end(directory_.partition(id));
    return offset <= end.offset || end.damaged;
  }

  bool commit_with_metadata(const TopicPartition& id, Offset offset, const std::string& metadata) override {
    held_.at(id).metadata = metadata;
    commit({{id, offset}});
    if (!metadata.empty()) sync();
    return true;
  }

  void commit_within(Transactions& transactions, const TopicPartition& id, Offset offset) override {
    held_.at(id).knows_commit = false;
    transactions.commit_offsets({group_.name}, {{id, commit_of(id, offset)}});
    transactions.commit();
    unsynced_.erase(id);
  }

  void make_durable_below(const TopicPartition& id, Offset offset) override {
    store_->make_durable_below(id, offset);
  }

 private:
  struct Held {
    Cursor* cursor;
    std::string topic_id;
    std::string metadata;
    std::optional<OffsetCommit> commit;
    /// Only the owner commits, so `commit` is the group's unless a transaction has had an offset for it. That
    /// saves a replay of the whole group for each of its partitions.
    bool knows_commit;
  };

  static std::optional<OffsetCommit> commit_in(const GroupOffsets& offsets, const TopicPartition& id) {
    const auto found = offsets.find(id);
    return found == offsets.end() ? std::nullopt : std::optional<OffsetCommit>(found->second);
  }

  /// The partitions of `owned` whose commit no open transaction is about to change.
  Partitions with_stable_commit(Partitions owned) const {
    if (!group_.commits_in_transactions || !store_) return {};
    OffsetsReplay replay(group_.name);
    const bool is_read = best_effort("the replay that follows reports it", [&] {
      PartitionReader reader(store_->home());
      while (const auto fetched = reader.next()) replay.add(*fetched);
    });
    for (const TopicPartition& id : replay.pending_partitions(group_.name)) owned.erase(id);
    return is_read ? owned : Partitions();
  }

  Commit commit_of(const TopicPartition& id, Offset offset) const {
    const Held& held = held_.at(id);
    return {{.offset = offset, .metadata = held.metadata}, held.topic_id};
  }

  /// Returns a descriptor that is readable while `interrupt` or the bell is.
  int with_bell(int interrupt) {
    if (bell_ < 0) return interrupt;
    if (std::exchange(interrupt_, interrupt) != interrupt || !either_)
      either_ = AnyReadable{bell_, interrupt};
    return either_->descriptor();
  }

  void join(const Membership::Prepare& prepare) {
    store_.emplace(directory_, group_.name, notify_);
    membership_.emplace(*store_, wanted_, prepare, notify_);
    is_share_in_doubt_ = true;
    lock_path_ = membership_->files().lock;
    lock_id_ = directory_.fs().info(lock_path_).value_or(FileInfo()).id;
  }

  /// Whether the group's files at their path are others than the ones that this member has locked.
  bool has_moved() const {
    const auto lock = directory_.fs().info(lock_path_);
    return lock && lock->id != lock_id_;
  }

  /// Runs `action`, which uses the group's files. If they have been moved, a follower joins the group again
  /// in their new place.
  template <typename Action>
  void through_moves(Action action) {
    for (MovePatience patience;; wait_readable(-1, {deadline_after(MovePatience::interval)})) {
      try {
        if (follows_ && has_moved()) rejoin();
        if (!membership_) fail(ErrorCode::not_found, "{} was deleted", lock_path_);
        return action();
      } catch (const Error& error) {
        if (!follows_ || error.code() != ErrorCode::not_found || !patience.lasts()) throw;
      }
    }
  }

  /// The files may have been copied before the last commits, so those are stored again.
  void rejoin() {
    membership_.reset();
    join([&](std::span<const Member> /*others*/) { store_->commit(unsynced_); });
  }

  void rebalance() {
    if (finish_) {
      if (membership_->rebalance_without_loss(wanted_)) return;
      finish_();
    }
    membership_->rebalance(wanted_);
  }

  void note(const Changes& news) {
    if (!news.removed.empty() || !news.added.empty()) is_share_in_doubt_ = true;
    for (const Cursor* cursor : news.removed) {
      cursors_.erase(cursor->id());
      wanted_.erase(cursor->id());
    }
    for (Cursor* cursor : news.added) {
      cursors_.emplace(cursor->id(), cursor);
      wanted_.insert(cursor->id());
    }
  }

  /// The offsets that the reset policy gives to the targets in which the group is new.
  GroupOffsets first_offsets(const std::vector<Target>& targets, std::span<const Member> others) {
    GroupOffsets first;
    if (group_.reset == OffsetReset::earliest) return first;
    Partitions known;
    for (const auto& [id, commit] : read_group_offsets(directory_, group_.name)) {
      if (commit.offset != no_commit) known.insert(id);
    }
    for (const Member& other : others) known.insert(other.wanted.begin(), other.wanted.end());
    for (const Target& target : targets) {
      if (std::ranges::any_of(known, [&](const TopicPartition& id) { return target.selects(id); })) continue;
      if (group_.reset == OffsetReset::fail) fail_new_group(group_.name, target);
      for (const auto& [id, cursor] : cursors_) {
        if (target.selects(id)) first[id] = {{cursor->find_end().offset}};
      }
    }
    bind_to_topics(directory_, first);
    return first;
  }

  bool holds(const Cursor* cursor) const {
    const auto held = held_.find(cursor->id());
    return held != held_.end() && held->second.cursor == cursor;
  }

  void let_go(const Partitions& owned, Changes& changes) {
    std::erase_if(held_, [&](const auto& entry) {
      const auto& [id, held] = entry;
      if (owned.contains(id) && cursors_.at(id) == held.cursor) return false;
      held.cursor->rest();
      changes.removed.push_back(held.cursor);
      return true;
    });
  }

  /// The offsets are read only once the partitions are owned, and so after their last owners' commits.
  void take_up(const Partitions& owned, Changes& changes) {
    if (held_.size() == owned.size()) return;
    const Partitions stable = with_stable_commit(owned);  // First, since a transaction may end in between.
    GroupOffsets committed = read_group_offsets(directory_, group_.name);
    std::erase_if(committed, [](const auto& entry) { return entry.second.offset < Offset(0); });
    committed.merge(std::exchange(unstored_, {}));
    GroupOffsets starts;
    for (const TopicPartition& id : owned) {
      if (!held_.contains(id)) starts[id] = {{start_of(id, committed)}};
    }
    bind_to_topics(directory_, starts);
    for (const auto& [id, start] : starts) {
      Cursor* cursor = cursors_.at(id);
      cursor->resume(start.offset);
      const bool keeps_metadata = group_.commits_in_transactions && committed.contains(id);
      held_[id] = {cursor, start.topic_id, keeps_metadata ? committed.at(id).metadata : "",
                   commit_in(committed, id), stable.contains(id)};
      changes.added.push_back(cursor);
    }
  }

  Offset start_of(const TopicPartition& id, const GroupOffsets& committed) const {
    const PartitionDirectory partition = directory_.partition(id);
    if (const auto commit = committed.find(id); commit != committed.end()) {
      const Offset offset = commit->second.offset;
      const LogEnd end = find_log_end(partition);
      if (offset <= end.offset || end.damaged) return offset;
      report_commit_beyond_end(id, offset, end.offset, group_.reset, notify_);
    }
    const Offset start = find_log_start(partition);
    const OffsetRange tiered = find_tiered_offsets(partition, start);
    return tiered.empty() ? start : tiered.start;
  }

  void sync() {
    sync_due_ = no_deadline;
    through_moves([&] { store_->sync(); });
    unsynced_.clear();
  }

  LogDirectory directory_;
  GroupOptions group_;
  bool follows_;
  Notify notify_;
  LocalConsumer all_;
  std::map<TopicPartition, Cursor*> cursors_;  ///< Of all_.
  Partitions wanted_;                          ///< The keys of cursors_.
  std::map<TopicPartition, Held> held_;
  bool has_polled_ = false;
  bool is_share_in_doubt_ = true;  ///< The members or the partitions may have changed since held_ was set.
  std::function<void()> finish_;
  int bell_ = -1;
  int interrupt_ = -1;
  std::optional<AnyReadable> either_;  ///< Of bell_ and interrupt_.

  // A consumer that commits has the first two; one that does not may have the third.
  std::optional<OffsetStore> store_;
  std::optional<Membership> membership_;
  GroupOffsets unstored_;
  GroupOffsets unsynced_;  ///< What a follower has committed since the last sync.
  Path lock_path_;
  FileId lock_id_;  ///< Of the group's lock file, when it joined.
  Deadline sync_due_ = no_deadline;
};

}  // namespace

std::unique_ptr<GroupConsumer> make_group_consumer(FileSystem& fs, const std::vector<Target>& targets,
                                                   const ConsumerOptions& options,
                                                   const GroupOptions& group) {
  check_group_name(group.name);
  if (are_remote(fs, targets)) return make_remote_group_consumer(targets, for_group(options, group), group);
  return std::make_unique<LocalGroupConsumer>(fs, targets, for_group(options, group), group);
}

}  // namespace klog
