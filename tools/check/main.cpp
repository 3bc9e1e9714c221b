#include "libklog/base/text.h"
#include "libklog/group/committed_offsets.h"
#include "libklog/storage/check/file_check.h"
#include "libklog/storage/check/partition_check.h"
#include "libklog/storage/repair/repair.h"
#include "libklog/storage/topic/partition_directories.h"
#include "libklog/storage/topic/topic_editor.h"
#include "libklog/storage/transaction/dead_writers.h"
#include "tools/check/finding_printer.h"
#include "tools/check/options.h"
#include "tools/shared/cli/each_partition.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/cli/tool.h"
#include "tools/shared/output/scan_progress.h"

namespace klog {
namespace {

class CheckRun {
 public:
  explicit CheckRun(const CheckOptions& options)
      : options_(options),
        target_(real_file_system(), options.resolve()),
        directory_(target_.directory()),
        printer_({options.json, options.verbose, options.repair || options.dry_run}) {}

  ExitStatus run() {
    const Target::Kind kind = target_.target().kind;
    if (kind == Target::Kind::directory) check_directory();
    if (kind != Target::Kind::copy && kind != Target::Kind::file)
      kafka_ = KafkaCheckpoints::read(directory_.fs(), directory_.path());
    const std::vector<std::string> names = target_.topic_names();
    for (const std::string& name : names) check_topic(name);
    if (options_.writes()) finish_dead_transactions_or_report(directory_, warn);

    if (names.empty()) {
      warn(fmt::format("there is no topic to check in {}", directory_.path()));
      warn_if_misdirected(target_);
    }
    tell(fmt::format("checked {}", count_of(partitions_, "partition")));
    if (printer_.damage() == 0) return status_;
    const bool may_repair = !options_.writes() && printer_.repairable() > 0 && kind != Target::Kind::file;
    warn(fmt::format("{} damaged{}",
                     count_of(printer_.damage(), "place") + (printer_.damage() == 1 ? " is" : " are"),
                     may_repair ? "; --repair keeps all that is good, and moves the rest aside" : ""));
    return ExitStatus::damaged;
  }

 private:
  CheckEvents events_for(const std::optional<TopicPartition>& id) {
    return {.found = [this, id](const Finding& finding) { printer_.print(finding, id); }, .notice = warn};
  }

  void check_directory() {
    const CheckEvents events = events_for(std::nullopt);
    try {
      if (options_.writes()) return repair_directory_files(directory_, {options_.quarantine}, events);
      std::ranges::for_each(check_directory_files(directory_), events.found);
    } catch (const Error& error) {
      warn(error.what());
      status_ = exit_status_of(error);
    }
  }

  void check_topic(const std::string& name) {
    Topic topic = load_topic(name);
    std::erase_if(topic.partitions,
                  [&](int32_t number) { return handle_loss(target_.partition({name, number})); });
    RepairOptions repair{options_.quarantine};
    best_effort("the check of the directory's files reports settings that cannot be read",
                [&] { repair.index_interval_bytes = directory_.settings_of(topic).index_interval_bytes; });
    status_ = worst_of(status_, for_each_partition(target_, topic, [&](const PartitionDirectory& partition) {
                         CheckEvents events = events_for(partition.id());
                         events.advanced = ScanProgress(bar_, partition);
                         if (options_.writes()) {
                           repair_partition(partition, kafka_, repair, events);
                         } else {
                           check_partition(partition, kafka_, events);
                         }
                         ++partitions_;
                         return ExitStatus::done;
                       }));
  }

  /// Returns false unless the partition's directory is lost.
  bool handle_loss(const PartitionDirectory& partition) {
    std::optional<Damage> lost;
    best_effort("the partition's check meets the error too", [&] { lost = find_lost_directory(partition); });
    if (!lost) return false;
    Finding finding{Severity::damage, Remedy::make_anew, lost->file, lost->cause};
    if (is_dangling_link(partition.fs(), partition.directory())) {
      finding.remedy = Remedy::none;
      finding.cause += "; mount its disk, or remove the link to give its records up";
    } else if (options_.writes()) {
      try {
        TopicEditor(directory_, warn).replace_lost(partition.id(), furthest_commit(partition.id()));
        finding.repaired = true;
      } catch (const Error& error) {
        status_ = worst_of(status_, complain(error));
      }
    }
    printer_.print(finding, partition.id());
    ++partitions_;
    return true;
  }

  /// A group would pass over new records that got lower offsets.
  Offset furthest_commit(const TopicPartition& id) {
    if (is_coordinator_topic(id.topic)) return {};
    if (!groups_) groups_ = read_groups(directory_);
    Offset furthest;
    for (const auto& [name, group] : *groups_) {
      if (const auto commit = group.offsets.find(id); commit != group.offsets.end())
        furthest = std::max(furthest, commit->second.offset);
    }
    return furthest;
  }

  /// A topic whose file is damaged still has its partitions checked.
  Topic load_topic(const std::string& name) {
    try {
      return target_.topic(name);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::not_found) throw;
      warn(error.what());
      const bool is_unreadable =
          error.code() == ErrorCode::not_permitted || error.code() == ErrorCode::unsupported;
      status_ = worst_of(status_, is_unreadable ? ExitStatus::failed : ExitStatus::damaged);
    }
    Topic topic = directory_.find_kafka_topic(name).value_or(Topic{name});
    if (const auto only = target_.target().partition) topic.partitions = {*only};
    return topic;
  }

  const CheckOptions& options_;
  LocalTarget target_;
  const LogDirectory& directory_;
  FindingPrinter printer_;
  KafkaCheckpoints kafka_;
  std::optional<StoredGroups> groups_;
  ProgressBar bar_;
  ExitStatus status_ = ExitStatus::done;
  int64_t partitions_ = 0;
};

}  // namespace
}  // namespace klog

int main(int argc, char** argv) {
  klog::CheckOptions options;
  return klog::run_tool("klog-check", argc, argv, [&](klog::Command& tool) {
    options.declare(tool);
    tool.run = [&] { return klog::CheckRun(options).run(); };
  });
}
