#include "libklog/storage/check/segment_check.h"

#include <algorithm>

#include "libklog/storage/check/index_audit.h"
#include "libklog/storage/partition/closed_segment.h"
#include "libklog/storage/partition/log_tail.h"

namespace klog {
namespace {

constexpr int64_t progress_step_bytes = mib;

SegmentPhase phase_of(const PartitionView& view, const Segment& segment, const KafkaCheckpoints& kafka) {
  if (view.successor_of(segment.base) != nullptr) return SegmentPhase::closed;
  const auto directory = view.partition.fs().info(view.partition.directory());
  const bool intact = view.tail_checkpoint && directory && end_is_intact(*view.tail_checkpoint, *directory);
  return (view.partition.belongs_to_kafka() ? kafka.clean : intact) ? SegmentPhase::active
                                                                    : SegmentPhase::after_crash;
}

class SegmentChecker {
 public:
  SegmentChecker(const PartitionView& view, const KafkaCheckpoints& kafka, File& log, SegmentCheck& result)
      : view_(view),
        partition_(view.partition),
        kafka_(kafka),
        log_(log),
        result_(result),
        segment_(result.segment),
        findings_(result.findings),
        phase_(phase_of(view, segment_, kafka)) {
    if (!partition_.is_lone_file()) indexes_.emplace(view, segment_, phase_);
  }

  void run(const std::function<void(FilePosition)>& advanced) {
    FilePosition told;
    const auto good = [&](const GoodBatch& batch) {
      take(batch);
      if (batch.position - told >= progress_step_bytes) advanced(told = batch.position);
    };
    const auto damaged = [&](const Damage& damage) { findings_.push_back(Finding::of(damage)); };
    const WalkEnd end = walk_segment(view_, segment_, log_, result_.floor, {good, damaged});
    if (end.torn != BatchCheck::good) note_torn_tail(end);
    if (partition_.is_lone_file()) return;
    if (const Segment* successor = view_.successor_of(segment_.base)) {
      const Offset reached = std::max(end.next_offset, result_.floor);
      result_.carry.floor =
          reached > ceiling_of(segment_, successor->base, view_.state) ? reached : Offset(0);
    } else {
      check_log_end(partition_, kafka_, segment_.log, end.position, end.next_offset, findings_);
    }
    // The indexes of a damaged log cannot be judged, and a repair replaces them anyway.
    if (std::ranges::none_of(findings_, &Finding::concerns_log)) check_indexes(end);
  }

 private:
  void take(const GoodBatch& good) {
    const Batch& batch = good.batch;
    check_leader_epoch(good);
    if (!indexes_) return;
    indexes_->add(good);
    result_.carry.transactions.add(batch);
    const bool in_reach = batch.last_offset() - segment_.base <= max_index_reach &&
                          good.position.value + batch.size() <= max_index_reach;
    if (!in_reach && !std::exchange(told_of_reach_, true)) {
      findings_.push_back(
          {Severity::damage, Remedy::split, segment_.log,
           fmt::format("offset {} is too far from the segment's start for an index", batch.last_offset()),
           good.position});
    }
  }

  /// Reports an epoch that falls. The CRC does not cover the epoch, but it also falls where klog has appended
  /// to Kafka's log.
  void check_leader_epoch(const GoodBatch& good) {
    const LeaderEpoch epoch = good.batch.leader_epoch();
    const LeaderEpoch before = std::exchange(result_.carry.leader_epoch, epoch);
    if (epoch >= before || std::exchange(told_of_epoch_, true)) return;
    findings_.push_back(
        {Severity::note, Remedy::none, segment_.log,
         fmt::format("the leader epoch falls from {} to {} at offset {}", before, epoch, good.first_offset),
         good.position});
  }

  void note_torn_tail(const WalkEnd& end) {
    // A batch cut short may be growing at this moment, and is all that a killed writer leaves.
    const bool usual = end.torn == BatchCheck::cut_short &&
                       (kafka_.in_use || (view_.tail_checkpoint && !partition_.belongs_to_kafka()));
    findings_.push_back({usual ? Severity::note : Severity::warning, Remedy::cut_tail, segment_.log,
                         "the log ends in an interrupted write: " + describe(end.torn), end.position,
                         log_.info().size - end.position.value});
  }

  void check_indexes(const WalkEnd& end) {
    indexes_->finish(findings_);
    const bool is_kafkas = partition_.belongs_to_kafka();
    if (!indexes_->has_both() && end.position > FilePosition(0)) {
      findings_.push_back({Severity::note,
                           view_.tail_checkpoint && !is_kafkas ? Remedy::rebuild_indexes : Remedy::none,
                           segment_.log, "an index is missing"});
    }
    const Path path = segment_.file(suffix::transaction_index);
    const bool exists = partition_.fs().exists(path);
    if (!is_kafkas && !exists && !view_.state.has_transactions) return;
    const bool complete = phase_ == SegmentPhase::closed || kafka_.clean;
    if (auto fault = result_.carry.transactions.compare(partition_.fs(), path, segment_.base, complete)) {
      // Kafka rebuilds it together with a missing offset index.
      if (!indexes_->has_offset_index()) fault->severity = Severity::note;
      // klog reads without it, earlier releases wrote none, and the next writer mends what a power cut has
      // torn.
      if (!is_kafkas && (!exists || phase_ == SegmentPhase::after_crash)) fault->severity = Severity::note;
      findings_.push_back(std::move(*fault));
    }
  }

  const PartitionView& view_;
  const PartitionDirectory& partition_;
  const KafkaCheckpoints& kafka_;
  File& log_;
  SegmentCheck& result_;
  const Segment& segment_;
  Findings& findings_;
  SegmentPhase phase_;
  std::optional<IndexAudit> indexes_;
  bool told_of_reach_ = false;
  bool told_of_epoch_ = false;
};

}  // namespace

std::optional<SegmentCheck> check_segment(const PartitionView& view, const Segment& segment,
                                          const KafkaCheckpoints& kafka, const CheckCarry& carry,
                                          const std::function<void(FilePosition)>& advanced) {
  FileSystem& fs = view.partition.fs();
  const auto log = view.partition.is_lone_file() ? fs.open(segment.log, OpenMode::read_through_link)
                                                 : fs.try_open(segment.log, OpenMode::read);
  if (!log) return std::nullopt;
  const FileInfo info = log->info();
  SegmentCheck result{
      .segment = segment, .log_id = info.id, .bytes = info.size, .floor = carry.floor, .carry = carry};
  result.carry.transactions.begin_segment();
  SegmentChecker(view, kafka, *log, result).run(advanced);
  return result;
}

void check_log_end(const PartitionDirectory& partition, const KafkaCheckpoints& kafka, const Path& log,
                   FilePosition position, Offset end, Findings& findings) {
  if (kafka.in_use) return;
  const TopicPartition& id = partition.id();
  const Offset stored = kafka.stored_below(id);
  const auto ends_in_damage = [&](const Finding& finding) {
    return finding.concerns_log() && finding.offsets && finding.offsets->start == end;
  };
  if (const auto last = std::ranges::find_if(findings, ends_in_damage); last != findings.end()) {
    last->offsets->end = std::max({last->offsets->end, stored, kafka.committed_below(id)});
  } else if (end < stored) {
    findings.push_back(Finding::of(
        {log, position, position, {end, stored}, "the log ends before records that Kafka had synced"}));
  } else if (end < kafka.log_start(id)) {
    findings.push_back(
        {Severity::damage, Remedy::drop_entry,
         parent_of(partition.directory()) / file_name::log_start_checkpoint,
         fmt::format("{} is to start at offset {}, but ends at {}; Kafka would delete all of it", id,
                     kafka.log_start(id), end)});
  } else if (end < kafka.committed_below(id)) {
    findings.push_back({Severity::warning, Remedy::none, log, "the log ends before Kafka's high watermark",
                        position, 0, OffsetRange{end, kafka.committed_below(id)}});
  }
}

}  // namespace klog
