// The subcommands that only read.

#include <algorithm>

#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "tools/group/offsets_csv.h"
#include "tools/group/subcommands.h"
#include "tools/shared/output/report.h"

namespace klog {
namespace {

struct ReportOptions : GroupArguments {
  std::optional<int64_t> max_lag;
  bool json = false;
};

/// Nothing if the group has no partitions, or the lag of one is not known.
std::optional<int64_t> total_lag(const GroupDescription& group) {
  std::optional<int64_t> total;
  for (const GroupProgress& row : group.partitions) {
    if (!row.lag) return std::nullopt;
    total = total.value_or(0) + *row.lag;
  }
  return total;
}

bool has_damage(const GroupDescription& group) {
  return std::ranges::any_of(group.partitions, &GroupProgress::is_damaged);
}

/// Names the partitions whose lag is missing because no leader answers. Returns whether there are any.
bool warn_of_offline(const GroupDescription& group) {
  bool has_offline = false;
  for (const GroupProgress& row : group.partitions) {
    if (!row.why_offline) continue;
    warn(fmt::format("the lag of {} in {} is not known: {}", quote(group.name), row.id, *row.why_offline));
    has_offline = true;
  }
  return has_offline;
}

ExitStatus list(const ReportOptions& options) {
  const auto admin = groups_of(options.target.resolve());
  Output output;
  if (!options.json) {
    for (const std::string& name : admin->names()) output.write(printable(name) + "\n");
    output.flush();
    return ExitStatus::done;
  }
  Report report(output, {{"group"}, {"members"}, {"partitions"}, {"lag"}}, /*json=*/true);
  const std::vector<GroupDescription> groups = admin->describe_all();
  for (const GroupDescription& group : groups)
    report.add({group.name, group.members, group.partitions.size(), total_lag(group)});
  report.finish();
  if (std::ranges::any_of(groups, has_damage)) return ExitStatus::damaged;
  return std::ranges::count_if(groups, warn_of_offline) > 0 ? ExitStatus::condition_failed : ExitStatus::done;
}

/// Tells whether a lag, which counts offsets, holds no more than so many records. Markers, aborted records
/// and gaps take up offsets too, and a worker's output has a marker for each commit.
class UnreadCounter {
 public:
  explicit UnreadCounter(Target target) : target_(std::move(target)) {}

  bool is_at_most(int64_t limit, const GroupProgress& row) {
    bool holds = false;
    best_effort("offsets that cannot be read count as lag", [&] {
      if (Cursor* cursor = cursor_of(row.id))
        holds = count({row.log.value().end - row.lag.value(), row.log.value().end}, *cursor, limit) <= limit;
    });
    return holds;
  }

 private:
  Cursor* cursor_of(const TopicPartition& id) {
    if (!consumer_) {
      consumer_ = make_consumer(real_file_system(), {target_}, {});
      for (Cursor* cursor : consumer_->poll({}).added) cursors_[cursor->id()] = cursor;
    }
    return cursors_.contains(id) ? cursors_.at(id) : nullptr;
  }

  /// It stops once it has passed `limit`. What an open transaction holds back counts in full.
  static int64_t count(OffsetRange unread, Cursor& cursor, int64_t limit) {
    int64_t records = 0;
    cursor.seek(unread.start);
    while (records <= limit && cursor.position() < unread.end) {
      const auto fetched = cursor.next();
      if (!fetched) break;
      if (fetched->batch.is_control()) continue;
      const int64_t offsets = fetched->batch.next_offset() - fetched->from;
      records += std::min<int64_t>(offsets, fetched->batch.record_count().value_or(INT32_MAX));
    }
    records += std::max<int64_t>(unread.end - cursor.position(), 0);
    cursor.rest();
    return records;
  }

  Target target_;
  std::unique_ptr<Consumer> consumer_;
  std::map<TopicPartition, Cursor*> cursors_;
};

bool is_within(int64_t max_lag, const GroupProgress& row, UnreadCounter& unread) {
  if (row.lag && (*row.lag <= max_lag || unread.is_at_most(max_lag, row))) return true;
  warn(row.lag ? fmt::format("{} is {} behind, more than {}", row.id, count_of(*row.lag, "record"), max_lag)
               : fmt::format("the lag of {} is not known here; a broker's URL would tell", row.id));
  return false;
}

ExitStatus describe(const ReportOptions& options) {
  const Target target = options.target.resolve();
  const GroupDescription group = groups_of(target)->describe(options.group);
  Output output;
  Report report(output,
                {{"group", Report::json_only},
                 {"topic"},
                 {"partition"},
                 {"committed"},
                 {"end"},
                 {"lag"},
                 {"lost"},
                 {"member"}},
                options.json);
  for (const GroupProgress& row : group.partitions) {
    report.add({group.name, row.id.topic, row.id.partition, row.committed,
                row.log ? Cell(row.log->end) : Cell(), row.lag, row.lost, row.member});
  }
  report.finish();
  if (has_damage(group)) return ExitStatus::damaged;
  ExitStatus status = warn_of_offline(group) ? ExitStatus::condition_failed : ExitStatus::done;
  UnreadCounter unread(target);
  for (const GroupProgress& row : group.partitions) {
    if (options.max_lag && !row.why_offline && !is_within(*options.max_lag, row, unread))
      status = ExitStatus::condition_failed;
  }
  return status;
}

ExitStatus export_offsets(const GroupArguments& arguments) {
  Output output;
  for (const GroupProgress& row :
       groups_of(arguments.target.resolve())->describe(arguments.group).partitions) {
    if (!row.committed) continue;
    // A negative commit stands for the start, and the CSV has only real offsets.
    const Offset start = row.log ? row.log->start : Offset(0);
    output.write(offsets_csv_line(row.id, *row.committed < Offset(0) ? start : *row.committed));
  }
  output.flush();
  return ExitStatus::done;
}

}  // namespace

void declare_list(Command& tool) {
  Command& command = tool.subcommand("list", "Print the names of the groups that have offsets or members.");
  const auto options = std::make_shared<ReportOptions>();
  options->target.declare(command, "A log directory, or one topic or partition in it; also a URL.");
  options->target.accept_urls(command);
  declare_json(command, options->json);
  command.run = [options] { return list(*options); };
}

void declare_describe(Command& tool) {
  Command& command = tool.subcommand("describe", "Show each partition's committed offset, lag and owner.");
  const auto options = std::make_shared<ReportOptions>();
  options->declare(command);
  command.option("--max-lag", "N", "Exit 4 if any partition is more than N records behind.",
                 store(options->max_lag, parse_count));
  declare_json(command, options->json);
  command.run = [options] { return describe(*options); };
}

void declare_export(Command& tool) {
  Command& command = tool.subcommand("export", "Print a group's offsets as CSV: topic,partition,offset.");
  const auto arguments = std::make_shared<GroupArguments>();
  arguments->declare(command);
  command.run = [arguments] { return export_offsets(*arguments); };
}

}  // namespace klog
