#include "libklog/replication/mirror/mirror.h"

#include "libklog/base/file_limit.h"
#include "libklog/client/cluster_address.h"
#include "libklog/client/delivery.h"
#include "libklog/replication/mirror/group_mirror.h"
#include "libklog/replication/mirror/topic_mirror.h"

namespace klog {
namespace {

/// Each transaction costs the destination a marker and several syncs, so a trickle of records is gathered.
constexpr Duration pause_between_mirror_rounds{100};
constexpr Duration pause_after_topic_failure{5000};
constexpr Duration groups_interval_on_path{1000};
constexpr int max_failed_transactions = 10;
/// Each has its own connections.
constexpr size_t max_open_sinks = 32;
/// Twice what a writer needs, since a single sink may take all the rest.
constexpr size_t files_per_mirrored_partition = 12;

/// A mirror that follows tries again, so a failure that may pass does not count against it.
void report_failure(MirrorContext& context, const Error& error) {
  const bool may_pass = error.code() == ErrorCode::io || error.code() == ErrorCode::not_found;
  may_pass && !context.options.once ? context.options.notify(error.what()) : context.report(error);
}

/// Reports why a topic cannot be copied. Returns whether it is refused.
bool report_obstacles(MirrorContext& context, const TopicPlan& plan) {
  if (plan.failure) report_failure(context, *plan.failure);
  for (const Error& refusal : plan.refusals) context.report(refusal);
  return !plan.refusals.empty();
}

class Mirror {
 public:
  Mirror(MirrorContext& context, CopyMeter& meter)
      : context_(context),
        options_(context.options),
        consumer_(context.read_source()),
        writer_(context, meter),
        groups_(context) {}

  void run() {
    apply(consumer_->poll({.interrupt = options_.interrupt}));
    // The commits are read before the ends, so that a single run copies all that lies before them.
    if (options_.groups) groups_.read();
    if (!start_due_topics(/*is_first=*/true)) return;
    while (!is_stopped()) {
      const Deadline next_round = deadline_after(pause_between_mirror_rounds);
      copy_round();
      if (is_finished()) break;
      if (options_.groups && !options_.once && has_passed(groups_due_)) follow_groups();
      wait(next_round);
      start_due_topics(/*is_first=*/false);
    }
    if (options_.groups && options_.once && !is_stopped()) store_groups();
  }

 private:
  struct MirroredTopic {
    TopicCursors cursors = {};
    std::unique_ptr<TopicMirror> mirror = {};
    Deadline due = {};  ///< When to start a mirror. It is no_deadline while one runs, or none will.
    int failed_transactions = 0;
    bool is_taken_over = false;
  };

  bool is_stopped() const { return is_interrupted({.interrupt = options_.interrupt}); }

  bool is_finished() const {
    if (!options_.once && topics_.empty()) return false;
    return std::ranges::all_of(topics_, [&](const auto& entry) {
      const MirroredTopic& topic = entry.second;
      if (!options_.once) return topic.is_taken_over;
      return topic.mirror ? topic.mirror->has_ended() : topic.due == no_deadline;
    });
  }

  /// A topic whose partitions have changed is planned anew.
  void apply(const Consumer::Changes& changes) {
    for (Cursor* cursor : changes.removed) {
      const auto found = topics_.find(cursor->id().topic);
      if (found == topics_.end()) continue;
      stop(found->second, Deadline());
      writer_.meter.forget(cursor->id());
      found->second.cursors.erase(cursor->id().partition);
      if (found->second.cursors.empty()) topics_.erase(found);
    }
    for (auto& [name, cursors] : MirrorContext::by_topic(changes.added)) {
      MirroredTopic& topic = topics_[name];
      stop(topic, Deadline());
      topic.cursors.merge(cursors);
    }
    for (Cursor* cursor : changes.readable) {
      const auto found = topics_.find(cursor->id().topic);
      if (found != topics_.end() && found->second.mirror) found->second.mirror->wake(cursor->id().partition);
    }
  }

  static void stop(MirroredTopic& topic, Deadline due) {
    topic.mirror.reset();
    topic.due = topic.is_taken_over ? no_deadline : due;
  }

  Deadline next_try() const {
    return options_.once ? no_deadline : deadline_after(pause_after_topic_failure);
  }

  /// Returns false if a refusal has kept all topics from starting.
  bool start_due_topics(bool is_first) {
    std::map<std::string, TopicCursors> due;
    for (const auto& [name, topic] : topics_) {
      if (has_passed(topic.due)) due.emplace(name, topic.cursors);
    }
    if (due.empty()) return true;
    std::vector<TopicPlan> plans = plan_topics(context_, due);
    bool is_refused = false;
    for (const TopicPlan& plan : plans) is_refused |= report_obstacles(context_, plan);
    if (is_refused && is_first) return false;
    for (TopicPlan& plan : plans) {
      if (is_stopped()) break;
      MirroredTopic& topic = topics_.at(plan.route.source.topic);
      if (plan.failure || !plan.refusals.empty()) {
        stop(topic, next_try());
        continue;
      }
      attempt(plan.route.source.topic, topic, [&] { start(topic, plan); });
    }
    return true;
  }

  void start(MirroredTopic& topic, TopicPlan& plan) {
    prepare_destination(context_, plan);
    topic.due = no_deadline;
    topic.mirror = std::make_unique<TopicMirror>(context_, writer_, plan.route);
    topic.mirror->claim(plan.partitions, topic.cursors);
    has_news_for_groups_ = true;
  }

  /// Runs a step for one topic. After an error, the topic goes on from what the destination has committed.
  void attempt(const std::string& name, MirroredTopic& topic, const std::function<void()>& step) {
    try {
      step();
    } catch (const CutShort&) {
      throw;
    } catch (const TransactionFenced& error) {
      recover(name, topic, error);
    } catch (const TransactionInDoubt& error) {
      // A server's answer may have been lost. On a path, doubt means a bad disk.
      context_.destination.place().cluster ? recover(name, topic, error) : give_up(name, topic, error);
    } catch (const Error& error) {
      // Somebody else has just created the topic, so the plan is out of date.
      if (error.code() == ErrorCode::already_exists && ++topic.failed_transactions < max_failed_transactions)
        return stop(topic, Deadline());
      give_up(name, topic, error);
    }
  }

  void give_up(const std::string& name, MirroredTopic& topic, const Error& cause) {
    report_failure(context_, cause.within(name));
    stop(topic, next_try());
  }

  void recover(const std::string& name, MirroredTopic& topic, const Error& cause) {
    if (topic.mirror && topic.mirror->was_taken_over()) {
      topic.is_taken_over = true;
      context_.report(
          Error(ErrorCode::condition_failed, fmt::format("{}: another klog-mirror has taken over", name)));
    } else if (++topic.failed_transactions >= max_failed_transactions) {
      const std::string count = fmt::format("{} transactions have failed", topic.failed_transactions);
      return give_up(name, topic, Error(ErrorCode::io, cause.what()).within(count));
    } else {
      options_.notify(fmt::format("{}: {}; going on from the last commit", name, cause.what()));
    }
    stop(topic, Deadline());
  }

  /// Gives each topic that has records one transaction.
  void copy_round() {
    for (auto& entry : topics_) {
      MirroredTopic& topic = entry.second;
      if (!topic.mirror || !topic.mirror->has_work()) continue;
      const Deadline paid_at = writer_.throttle ? writer_.throttle->paid_at() : Deadline();
      if (wait_readable(-1, {paid_at, options_.interrupt}) == WaitResult::interrupted) return;
      make_room_for_sink(entry.first, topic.cursors.size());
      attempt(entry.first, topic, [&] {
        topic.mirror->copy();
        topic.failed_transactions = 0;
      });
      has_news_for_groups_ = true;
    }
  }

  void make_room_for_sink(const std::string& name, size_t partitions) {
    if (open_sinks_.contains(name)) return;
    const bool is_full = context_.destination.place().cluster
                             ? open_sinks_.size() >= max_open_sinks
                             : open_partitions_ + partitions >
                                   partitions_that_fit_the_file_limit(files_per_mirrored_partition);
    if (is_full) {
      for (const std::string& other : std::exchange(open_sinks_, {})) {
        const auto found = topics_.find(other);
        if (found != topics_.end() && found->second.mirror) found->second.mirror->rest();
      }
      open_partitions_ = 0;
    }
    open_sinks_.insert(name);
    open_partitions_ += partitions;
  }

  void wait(Deadline next_round) {
    Deadline deadline = options_.groups && !options_.once ? groups_due_ : no_deadline;
    bool has_work = false;
    for (const auto& [name, topic] : topics_) {
      deadline = std::min(deadline, topic.due);
      has_work |= topic.mirror && topic.mirror->has_work();
    }
    if (!has_work) wait_readable(-1, {next_round, options_.interrupt});
    if (!options_.once) return apply(consumer_->poll({has_work ? Deadline() : deadline, options_.interrupt}));
    // A single run takes up nothing new. It only tries the partitions that have not reached their ends.
    for (const auto& [name, topic] : topics_) {
      if (topic.mirror) topic.mirror->wake_all();
    }
  }

  void follow_groups() {
    const bool has_read = groups_.read();
    if (std::exchange(has_news_for_groups_, false) || has_read || groups_.has_failed()) store_groups();
    const auto& cluster = context_.source.place().cluster;
    groups_due_ = deadline_after(cluster ? cluster->options.metadata_age : groups_interval_on_path);
  }

  void store_groups() {
    groups_.store([&](const TopicPartition& id, Offset committed) -> std::optional<Offset> {
      const auto found = topics_.find(id.topic);
      if (found == topics_.end() || !found->second.mirror) return std::nullopt;
      return found->second.mirror->translate(id.partition, committed);
    });
  }

  MirrorContext& context_;
  const MirrorOptions& options_;
  std::unique_ptr<Consumer> consumer_;
  MirrorWriter writer_;
  GroupMirror groups_;
  std::map<std::string, MirroredTopic> topics_;  ///< By their names at the source.
  std::set<std::string> open_sinks_;
  size_t open_partitions_ = 0;
  Deadline groups_due_;
  bool has_news_for_groups_ = false;
};

}  // namespace

void run_mirror(MirrorContext& context, CopyMeter& meter) {
  try {
    Mirror(context, meter).run();
  } catch (const CutShort&) {
    // What has not been committed is copied by the next run.
    if (!is_interrupted({.interrupt = context.options.interrupt})) throw;
  }
}

MirrorPlan plan_mirror(MirrorContext& context) {
  const std::unique_ptr<Consumer> consumer = context.read_source();
  const auto topics = MirrorContext::by_topic(consumer->poll({.interrupt = context.options.interrupt}).added);
  MirrorPlan plan{plan_topics(context, topics)};
  for (const TopicPlan& topic : plan.topics) report_obstacles(context, topic);
  if (!context.options.groups) return plan;
  GroupMirror groups(context);
  groups.read();
  for (const auto& [name, offsets] : groups.commits()) {
    for (const auto& [id, commit] : offsets) {
      if (topics.contains(id.topic) && commit.offset >= Offset(0)) plan.groups[name][id] = commit;
    }
  }
  return plan;
}

}  // namespace klog
