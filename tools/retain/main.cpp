#include <set>

#include "libklog/base/shell_word.h"
#include "libklog/storage/retention/compaction_signs.h"
#include "libklog/storage/retention/retention.h"
#include "libklog/storage/topic/node_file.h"
#include "libklog/storage/transaction/dead_writers.h"
#include "tools/retain/options.h"
#include "tools/retain/unread_guard.h"
#include "tools/shared/cli/each_partition.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/cli/tool.h"
#include "tools/shared/output/progress_bar.h"
#include "tools/shared/output/report.h"

namespace klog {
namespace {

/// The followers of a node drop what it has dropped, so one node's limits would come to hold for all.
void refuse_limits_on_node(const LogDirectory& directory) {
  auto node = NodeFile::read(directory);
  if (!node) return;
  fail(ErrorCode::not_permitted,
       "{} is broker {} of a cluster, where --max-age, --max-size and --total-size would spread to every "
       "replica; set retention.ms or retention.bytes with klog-topic alter at {}",
       directory.path(), node->broker, shell_word(node->urls[node->broker]));
}

/// A replica may be reached outside its node's directory, as on the disk to which a link there leads.
void refuse_limits_on_replica(const PartitionDirectory& partition) {
  bool in_cluster = false;
  // Retention itself reports a damaged state.
  unless_error(ErrorCode::damaged, [&] { in_cluster = partition.state().in_cluster; });
  if (!in_cluster) return;
  fail(ErrorCode::not_permitted,
       "{} belongs to a cluster, where --max-age, --max-size and --total-size would spread to every replica; "
       "set retention.ms or retention.bytes with klog-topic alter at the cluster's URL",
       partition.directory());
}

LocalTarget resolve_target(const RetainOptions& options) {
  LocalTarget target(real_file_system(), options.target.resolve());
  refuse_read_only(target.target());
  if (options.limits.any()) refuse_limits_on_node(target.directory());
  check_settings_are_current(target.directory());
  return target;
}

class RetainRun {
 public:
  explicit RetainRun(const RetainOptions& options)
      : options_(options),
        target_(resolve_target(options)),
        scope_(target_.target().kind == Target::Kind::directory ? RetentionScope::directory
                                                                : RetentionScope::topic),
        unread_(target_.directory(), options.groups),
        signs_(target_.directory()),
        report_(output_,
                {{"topic"},
                 {"partition"},
                 {"segment", Report::json_only},
                 {"start"},
                 {"end"},
                 {"bytes"},
                 {"newest"},
                 {"action"},
                 {"reason", Report::json_only},
                 {"why"}},
                options.json) {}

  ExitStatus run() {
    if (!options_.dry_run) finish_dead_transactions_or_report(target_.directory(), warn);
    ExitStatus status = for_each_topic(target_, [&](const Topic& topic) { return plan_topic(topic); });
    const std::optional<int64_t> budget = options_.limits.budget;
    int64_t total = 0;
    // What a topic that turns out to be compacted was to give up, the others must.
    do {
      if (budget) total = skipped_bytes_ + share_budget(retentions_, *budget - skipped_bytes_);
    } while (spare_compacted_topics(status));
    for (Retention& retention : retentions_)
      status = worst_of(status, visit_partition(retention.partition(), [&] { return carry_out(retention); }));
    // Only now, so that a closed pipe cannot stop the work half way.
    if (options_.dry_run || options_.json) print_plans();
    if (has_unknown_policy_ && !has_known_policy_) {
      warn(fmt::format(
          "{} has no klog settings, so nothing was deleted; give --max-age, --max-size or --total-size",
          target_.target().path));
    }
    if (budget && total > *budget) status = worst_of(status, miss_budget(total));
    return status;
  }

 private:
  /// Nothing for a topic that is to be left alone.
  std::optional<RetentionLimits> limits_of(const Topic& topic, const TopicSettings& settings) {
    const bool is_unknown = !topic.has_policy && !options_.limits.any();
    (is_unknown ? has_unknown_policy_ : has_known_policy_) = true;
    const auto exemption = exemption_of(topic, settings);
    const bool is_named = scope_ == RetentionScope::topic;
    if (exemption && (is_unknown || (!is_named && !exemption->yields_to_limits))) {
      tell(fmt::format("skipped {}: {}", topic.name, exemption->detail));
      return std::nullopt;
    }
    if (!topic.has_policy && !is_named) {
      if (const auto sign = signs_.at_a_glance(topic)) {
        tell_of_compaction(topic, *sign);
        return std::nullopt;
      }
      maybe_compacted_.insert(topic.name);
    }
    return limits_under(options_.limits, scope_, topic, settings);
  }

  static void tell_of_compaction(const Topic& topic, const std::string& sign) {
    tell(fmt::format("skipped {}: Kafka seems to compact it, as {}", topic.name, sign));
  }

  /// Reads those of Kafka's topics that are about to lose records, and drops the plans of the compacted ones.
  /// Returns whether there were any.
  bool spare_compacted_topics(ExitStatus& status) {
    std::set<std::string> spared;
    for (const Retention& retention : retentions_) {
      const std::string& name = retention.partition().id().topic;
      if (!retention.has_work() || maybe_compacted_.erase(name) == 0) continue;
      try {
        // The target may select only some of its partitions.
        const Topic topic = target_.directory().topic(name);
        const auto sign = signs_.in_records(topic);
        if (!sign) continue;
        tell_of_compaction(topic, *sign);
      } catch (const Error& error) {
        status = worst_of(status, complain(error));
      }
      spared.insert(name);
    }
    const auto is_spared = [&](const Retention& retention) {
      return spared.contains(retention.partition().id().topic);
    };
    for (const Retention& retention : retentions_) {
      if (is_spared(retention)) count_as_skipped(retention.plan().segments());
    }
    return std::erase_if(retentions_, is_spared) > 0;
  }

  void count_as_skipped(const std::vector<SegmentSummary>& segments) {
    for (const SegmentSummary& segment : segments) skipped_bytes_ += segment.bytes;
  }

  ExitStatus plan_topic(const Topic& topic) {
    const TopicSettings settings = target_.directory().settings_of(topic);
    std::optional<RetentionLimits> limits = limits_of(topic, settings);
    if (!limits && !options_.limits.budget) return ExitStatus::done;
    const ExitStatus obeyed = unread_.check_servers_obey(topic, settings);
    const ExitStatus planned = for_each_partition(target_, topic, [&](const PartitionDirectory& partition) {
      if (!limits) {
        count_as_skipped(summarize_segments(partition));
        return ExitStatus::done;
      }
      if (options_.limits.any()) refuse_limits_on_replica(partition);
      limits->keep_from = unread_.first_unread(settings, partition);
      retentions_.emplace_back(partition, settings, *limits, now_,
                               [this](const PartitionDirectory& read, size_t done, size_t all) {
                                 progress_.update(fmt::format("reading {}", read.id()), done, all);
                               });
      return ExitStatus::done;
    });
    return worst_of(obeyed, planned);
  }

  ExitStatus carry_out(Retention& retention) {
    if (!options_.dry_run) {
      progress_.update("deleting", &retention - retentions_.data(), std::ssize(retentions_));
      retention.carry_out(warn);
      const RetentionPlan& plan = retention.plan();
      for (size_t i = 0; i < plan.doomed(); ++i) {
        const SegmentSummary& gone = plan.segments()[i];
        tell(fmt::format("deleted {} ({}): {}", gone.segment.log, format_size(gone.bytes), plan.explain(i)));
      }
      for (const ExpiredSideFile& gone : retention.expired_side_files())
        tell(fmt::format("deleted {} ({}): {}", gone.path, format_size(gone.bytes), gone.explain()));
    }
    finished_.push_back(&retention);
    if (const auto blocker = retention.blocker()) warn(*blocker);
    retention.raise_obstacle();
    return ExitStatus::done;
  }

  void print_plans() {
    for (const Retention* retention : finished_) {
      const TopicPartition& id = retention->partition().id();
      const RetentionPlan& plan = retention->plan();
      for (size_t i = 0; i < plan.segments().size(); ++i) {
        const SegmentSummary& segment = plan.segments()[i];
        report_.add({id.topic, id.partition, segment.segment.log.native(), plan.offsets(i).start,
                     plan.offsets(i).end, Cell::size(segment.bytes), segment.newest,
                     i < plan.doomed() ? "delete" : "keep", name_of(plan.verdict(i)), plan.explain(i)});
      }
      for (const ExpiredSideFile& file : retention->expired_side_files()) {
        report_.add({id.topic, id.partition, file.path.native(), file.offsets.start, file.offsets.end,
                     Cell::size(file.bytes), file.newest, "delete", name_of(file.verdict), file.explain()});
      }
    }
    report_.finish();
  }

  ExitStatus miss_budget(int64_t total) const {
    int64_t kept_for_ever = 0;
    for (const Retention& retention : retentions_) {
      if (!retention.plan().limits().yields_to_budget) kept_for_ever += retention.plan().bytes_left();
    }
    warn(fmt::format(
        "{} still holds {}, more than --total-size {}: {} in skipped topics, {}{} in active{} segments",
        target_.target().path, format_size(total), format_size(*options_.limits.budget),
        format_size(skipped_bytes_),
        kept_for_ever > 0 ? fmt::format("{} in topics with retention.ms=-1, ", format_size(kept_for_ever))
                          : "",
        format_size(std::max<int64_t>(total - skipped_bytes_ - kept_for_ever, 0)),
        unread_.has_guarded() ? " or unread" : ""));
    return ExitStatus::condition_failed;
  }

  const RetainOptions& options_;
  LocalTarget target_;
  RetentionScope scope_;
  UnreadGuard unread_;
  CompactionSigns signs_;
  Timestamp now_ = wall_clock();
  ProgressBar progress_;
  Output output_;
  Report report_;
  std::set<std::string> maybe_compacted_;  ///< Kafka's topics, until their records have been read.
  std::vector<Retention> retentions_;
  std::vector<const Retention*> finished_;
  int64_t skipped_bytes_ = 0;
  bool has_known_policy_ = false;
  bool has_unknown_policy_ = false;
};

}  // namespace
}  // namespace klog

int main(int argc, char** argv) {
  klog::RetainOptions options;
  return klog::run_tool("klog-retain", argc, argv, [&](klog::Command& command) {
    options.declare(command);
    command.run = [&] { return klog::RetainRun(options).run(); };
  });
}
