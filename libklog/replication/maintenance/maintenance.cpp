#include "libklog/replication/maintenance/maintenance.h"

#include "libklog/base/tasks/stopping.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/format/position_record.h"
#include "libklog/format/transaction_state.h"
#include "libklog/replication/fetcher/node_peers.h"
#include "libklog/replication/maintenance/node_commits.h"
#include "libklog/storage/compaction/compaction.h"
#include "libklog/storage/repair/cache_repair.h"
#include "libklog/storage/retention/retention.h"
#include "libklog/storage/topic/directory_listing.h"
#include "libklog/storage/topic/node_file.h"
#include "libklog/storage/topic/topic_editor.h"

namespace klog {
namespace {

constexpr Duration offsets_compaction_interval = std::chrono::minutes(1);
/// A round that cannot begin need not wait for a whole interval.
constexpr Duration pause_after_failed_round{5000};
/// Each new topic or partition changes the log directory. All changes within this time share one review.
constexpr Duration review_delay{50};

bool is_copied_here(const PartitionState& state) { return state.role == Role::follower && !state.in_cluster; }

}  // namespace

Maintenance::Maintenance(LogDirectory directory, Executor& background, Notify log)
    : directory_(std::move(directory)),
      background_(background),
      log_(std::move(log)),
      eraser_(directory_, background, log_, stop_.get_token()),
      rounds_(background, [this] { return run_round_if_due(); }),
      offsets_rounds_(
          background,
          [this] {
            const bool is_due = std::exchange(has_waited_for_offsets_, true);
            for (const std::string_view topic : {offsets_topic, transaction_state_topic}) {
              if (is_due && directory_.fs().exists(directory_.topic_file(topic)))
                try_to([&] { maintain_topics({std::string(topic)}, ServerMaintenance::everything); });
            }
            return deadline_after(offsets_compaction_interval);
          }),
      repairs_(background, [this] { return repair_next_caches(); }) {}

void Maintenance::start(ServerMaintenance scope, Duration interval) {
  fixed_interval_ = interval;
  scope_ = scope;
  rounds_.wake();
  background_.run([this] {
    try_to([&] {
      if (directory_.is_cluster_node() && directory_.listing()->has_doomed_partitions)
        TopicEditor(directory_, log_).remove_doomed();
    });
  });
  repairs_.wake();
}

void Maintenance::review_defaults() {
  if (is_review_due_.exchange(true)) return;
  background_.run_at(deadline_after(review_delay), [this] {
    is_review_due_ = false;
    rounds_.wake();
  });
}

void Maintenance::compact_offsets_topic() { offsets_rounds_.wake(); }

void Maintenance::stop() {
  stop_.request_stop();
  rounds_.stop();
  offsets_rounds_.stop();
  repairs_.stop();
}

/// Returns whether `work` has come to its end. What is missing has been deleted meanwhile, so that is no
/// news.
template <typename Work>
bool Maintenance::try_to(Work work) const {
  if (stop_.stop_requested()) return false;
  try {
    return unless_stopped(work);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) log_(error.what());
    return false;
  }
}

Deadline Maintenance::run_round_if_due() {
  const ServerMaintenance scope = scope_;
  if (scope == ServerMaintenance::none) return no_deadline;
  const bool is_unasked = scope == ServerMaintenance::what_was_set;
  std::optional<Duration> interval = is_unasked ? pause_after_failed_round : fixed_interval_;
  Duration pause = {};
  const bool has_succeeded = try_to([&] {
    if (is_unasked) interval = maintenance_interval(directory_.defaults());
    if (!interval) return;
    if (last_round_) pause = *interval - std::chrono::ceil<Duration>(steady_now() - *last_round_);
    if (pause > Duration(0)) return;
    std::vector<std::string> names = directory_.topic_names();
    if (is_unasked) {
      // The workers that write their positions through this server cannot compact them.
      std::erase_if(
          names, [](const std::string& name) { return is_internal_topic(name) && name != positions_topic; });
    }
    maintain_topics(names, scope);
    last_round_ = steady_now();
    pause = *interval;
  });
  if (!interval) return no_deadline;
  return deadline_after(has_succeeded ? pause : std::min(*interval, pause_after_failed_round));
}

void Maintenance::maintain_topics(const std::vector<std::string>& names, ServerMaintenance scope) const {
  UnreadRecords unread = unread_records_in(directory_);
  for (const std::string& name : names) {
    check_settings_are_current(directory_);
    try_to([&] { maintain_topic(directory_.topic(name), scope, unread); });
  }
}

void Maintenance::maintain_topic(const Topic& topic, ServerMaintenance scope, UnreadRecords& unread) const {
  const auto check_stop = stop_check(stop_.get_token());
  const bool is_unasked = scope == ServerMaintenance::what_was_set;
  TopicSettings settings = directory_.settings_of(topic);
  bool retains = !exemption_of(topic, settings);
  const bool compacts = topic.has_policy && settings.compacts;
  if (is_unasked) {
    if (!is_chosen(settings.retention_origin)) settings.retention.reset();
    retains = retains && (settings.retention || settings.retention_bytes);
  }
  if (!retains && !compacts) return;
  TombstoneGuard tombstones(directory_, topic.name, read_from_cluster_of(directory_), log_, check_stop);
  const bool is_node = directory_.is_cluster_node();
  for (const int32_t number : topic.partitions) {
    const PartitionDirectory partition = directory_.partition({topic.name, number});
    if (is_node && !directory_.fs().exists(partition.directory())) continue;  // Other brokers hold it.
    const auto is_spared = [&] { return is_unasked && is_copied_here(partition.state()); };
    try_to([&] {
      if (!retains || is_spared()) return;
      RetentionLimits limits = RetentionLimits::of(topic, settings);
      limits.keep_from = unread.first_unread(settings.keep_unread, partition);
      Retention retention(partition, settings, limits, wall_clock(), check_stop);
      retention.carry_out(log_);
      retention.raise_obstacle();
    });
    try_to([&] {
      if (!compacts || is_spared()) return;
      compact_partition(partition, settings,
                        {.now = wall_clock(),
                         .is_needed = tombstones.for_partition(number),
                         .wait = false,
                         .notify = log_,
                         .progress = check_stop});
    });
  }
}

void Maintenance::list_partitions_to_repair() {
  const auto listing = directory_.listing();
  for (const auto& entry : listing->topics) {
    if (entry.second.partitions.empty()) continue;
    try_to([&] {
      const int64_t interval = directory_.settings_of(directory_.topic(entry.first)).index_interval_bytes;
      for (const int32_t number : entry.second.partitions)
        to_repair_->push_back({{entry.first, number}, interval});
    });
  }
}

/// Readers get by without these caches, but slowly.
Deadline Maintenance::repair_next_caches() {
  if (!to_repair_) {
    to_repair_.emplace();
    try_to([&] { list_partitions_to_repair(); });
  }
  if (to_repair_->empty()) return no_deadline;
  const auto next = std::move(to_repair_->back());
  to_repair_->pop_back();
  const CheckEvents events{[&](const Finding& found) { log_(found.describe()); },
                           stop_check(stop_.get_token()), log_};
  try_to([&] {
    repair_junk_caches(directory_.partition(next.first), {.index_interval_bytes = next.second}, events);
  });
  return repair_pace_.after_partition();
}

}  // namespace klog
