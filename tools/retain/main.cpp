#include "libklog/base/escape.h"
#include "libklog/group/committed_offsets.h"
#include "libklog/storage/retention/retention.h"
#include "libklog/storage/topic/node_file.h"
#include "tools/retain/options.h"
#include "tools/shared/cli/each_partition.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/cli/tool.h"
#include "tools/shared/output/progress_bar.h"
#include "tools/shared/output/report.h"

namespace klog {
namespace {

class RetainRun {
 public:
  explicit RetainRun(const RetainOptions& options)
      : options_(options),
        target_(real_file_system(), options.target.resolve()),
        report_(output_,
                {{"topic"},
                 {"partition"},
                 {"segment", false},
                 {"start"},
                 {"end"},
                 {"bytes"},
                 {"newest"},
                 {"action"},
                 {"reason", false},
                 {"why"}},
                options.json) {
    refuse_read_only(target_.target());
  }

  ExitStatus run() {
    if (!options_.has_limits()) check_settings_are_current(target_.directory());
    read_commits();
    ExitStatus status = for_each_topic(target_, [&](const Topic& topic) { return plan_topic(topic); });
    const int64_t total =
        options_.total_size
            ? skipped_bytes_ + share_budget(retentions_, *options_.total_size - skipped_bytes_)
            : 0;
    for (Retention& retention : retentions_)
      status = worst_of(status, visit_partition(retention.partition(), [&] { return carry_out(retention); }));
    // Only now, so that a closed pipe cannot stop the work half way.
    if (options_.dry_run || options_.json) print_plans();
    if (has_unknown_policy_ && !has_known_policy_) {
      warn(fmt::format(
          "{} has no klog settings, so nothing was deleted; give --max-age, --max-size or --total-size",
          target_.target().path));
    }
    if (options_.total_size && total > *options_.total_size) status = worst_of(status, miss_budget(total));
    return status;
  }

 private:
  void read_commits() {
    for (const std::string& group : options_.groups) {
      commits_.push_back(read_group_offsets(target_.directory(), group));
      if (commits_.back().empty())
        warn(fmt::format("the group {} has no offsets in {}, so all records count as unread", quote(group),
                         target_.directory().path()));
    }
  }

  RetentionLimits sparing_unread(RetentionLimits limits, const TopicPartition& id) const {
    for (const GroupOffsets& offsets : commits_) {
      const auto commit = offsets.find(id);
      limits.keep_from =
          std::min(limits.keep_from, commit == offsets.end() ? Offset(0) : commit->second.offset);
    }
    return limits;
  }

  /// Nothing for a topic that is to be left alone.
  std::optional<RetentionLimits> limits_of(const Topic& topic, const TopicSettings& settings) {
    const bool is_unknown = !topic.has_policy && !options_.has_limits();
    (is_unknown ? has_unknown_policy_ : has_known_policy_) = true;
    const auto exemption = exemption_of(topic, settings);
    const bool is_named = target_.target().kind != Target::Kind::directory;
    if (exemption && (is_unknown || (!is_named && !exemption->yields_to_limits))) {
      tell(fmt::format("skipped {}: {}", topic.name, exemption->detail));
      return std::nullopt;
    }
    if (!options_.has_limits()) return RetentionLimits::of(topic, settings);
    return RetentionLimits{options_.max_age, options_.max_size, options_.total_size.has_value()};
  }

  ExitStatus plan_topic(const Topic& topic) {
    const TopicSettings settings = target_.directory().settings_of(topic);
    const std::optional<RetentionLimits> limits = limits_of(topic, settings);
    if (!limits && !options_.total_size) return ExitStatus::done;
    return for_each_partition(target_, topic, [&](const Partition& partition) {
      if (!limits) {
        for (const SegmentSummary& segment : summarize_segments(partition)) skipped_bytes_ += segment.bytes;
        return ExitStatus::done;
      }
      retentions_.emplace_back(partition, settings, sparing_unread(*limits, partition.id()), now_,
                               [this](const Partition& read, size_t done, size_t all) {
                                 progress_.update(fmt::format("reading {}", read.id()), done, all);
                               });
      return ExitStatus::done;
    });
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
    }
    report_.finish();
  }

  ExitStatus miss_budget(int64_t total) const {
    warn(fmt::format(
        "{} still holds {}, more than --total-size {}: {} in skipped topics, {} in active{} segments",
        target_.target().path, format_size(total), format_size(*options_.total_size),
        format_size(skipped_bytes_), format_size(total - skipped_bytes_),
        options_.groups.empty() ? "" : " or unread"));
    return ExitStatus::condition_failed;
  }

  const RetainOptions& options_;
  LocalTarget target_;
  Timestamp now_ = wall_clock();
  ProgressBar progress_;
  Output output_;
  Report report_;
  std::vector<GroupOffsets> commits_;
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
