#include "libklog/storage/compaction/compaction_scope.h"

#include <span>

namespace klog {
namespace {

/// The file's time stands in for a missing timestamp, and for one in the future, which would never age.
Duration age_of(Timestamp time, const SegmentOutline& segment, Timestamp now) {
  return now - (time < Timestamp() || time > now ? segment.modified : time);
}

bool is_overdue(const SegmentOutline& segment, const TopicSettings& settings, Timestamp now) {
  return segment.bytes > 0 && age_of(segment.first, segment, now) > settings.max_compaction_lag;
}

bool is_too_young(const SegmentOutline& segment, const TopicSettings& settings, Timestamp now) {
  return settings.min_compaction_lag > Duration(0) &&
         age_of(segment.newest, segment, now) < settings.min_compaction_lag;
}

double bytes_of(std::span<const SegmentOutline> segments) {
  int64_t bytes = 0;
  for (const SegmentOutline& segment : segments) bytes += segment.bytes;
  return static_cast<double>(bytes);
}

}  // namespace

bool wants_roll(const LogOutline& log, const TopicSettings& settings, const CompactionOptions& options) {
  if (!log.active || log.active->bytes == 0) return false;
  if (options.roll || options.erase) return true;
  return (settings.compacts || options.force) && is_overdue(*log.active, settings, options.now);
}

CompactionScope choose_scope(const LogOutline& log, const TopicSettings& settings,
                             const CompactionOptions& options) {
  if (!settings.compacts && !options.force) return {.spared = "the topic is not compacted"};
  const std::span<const SegmentOutline> closed = log.closed;
  CompactionScope scope;
  while (scope.clean < closed.size() && closed[scope.clean].end <= log.state.clean_below) ++scope.clean;
  for (scope.cleanable = scope.clean; scope.cleanable < closed.size(); ++scope.cleanable) {
    const SegmentOutline& segment = closed[scope.cleanable];
    if (segment.end > std::min(options.high_watermark, log.high_watermark))
      scope.spared = "held back by the high watermark";
    if (is_too_young(segment, settings, options.now)) scope.spared = "held back by min.compaction.lag.ms";
    if (!scope.spared.empty()) break;
  }
  if (options.now >= log.state.compaction_due) return scope;

  const auto dirty = closed.subspan(scope.clean, scope.cleanable - scope.clean);
  if (bytes_of(dirty) == 0) return {.clean = scope.clean, .spared = scope.spared};
  const double ratio = bytes_of(dirty) / bytes_of(closed.first(scope.cleanable));
  const auto overdue = [&](const SegmentOutline& segment) {
    return is_overdue(segment, settings, options.now);
  };
  if (options.force || ratio > settings.min_dirty_ratio || std::ranges::any_of(dirty, overdue)) return scope;
  return {
      .clean = scope.clean,
      .spared = fmt::format("the dirty ratio of {:.2f} is not above {}", ratio, settings.min_dirty_ratio)};
}

}  // namespace klog
