#include "libklog/client/scan.h"

#include <algorithm>
#include <map>
#include <queue>

#include "libklog/client/latest_values.h"
#include "libklog/client/tail_start.h"

namespace klog {
namespace {

/// A follower moves on after so many records, so that a busy partition does not starve the others.
constexpr int64_t records_per_turn = 10'000;
/// Up to so many partitions, a follower keeps all their files and buffers between turns.
constexpr size_t max_kept_open = 32;

using Streams = std::vector<RecordStream*>;

class Scan {
 public:
  Scan(Consumer& consumer, const Selection& selection, RecordSink& sink, const WaitLimit& limit)
      : consumer_(consumer), selection_(selection), sink_(sink), limit_(limit) {}

  int64_t run() {
    Streams all;
    for (Cursor* cursor : consumer_.poll(limit_).added) all.push_back(&add(*cursor));
    select_present(all);
    deliver(all, INT64_MAX);
    if (selection_.follow) follow(all);
    sink_.flush();
    return delivered_;
  }

 private:
  bool is_done() const { return delivered_ >= selection_.count || has_passed(limit_.deadline); }

  RecordStream& add(Cursor& cursor) {
    return streams_.try_emplace(&cursor, cursor, selection_.filter, limit_.deadline).first->second;
  }

  /// Sets each stream to what is wanted of the records that its partition holds now.
  void select_present(const Streams& streams) {
    std::vector<OffsetRange> ranges;
    std::vector<bool> damaged;
    for (RecordStream* stream : streams) {
      const LogEnd end = stream->cursor().find_end();
      ranges.push_back(
          {selection_.from_end ? end.offset : selection_.from, std::min(end.offset, selection_.to)});
      damaged.push_back(end.damaged);
      if (const auto since = selection_.filter.since) {
        ranges.back().start =
            std::max(ranges.back().start, std::min(stream->cursor().find_time(*since), end.offset));
      }
      stream->select(ranges.back());
    }
    auto latest = selection_.latest ? find_latest_values(streams) : std::vector<std::vector<Offset>>();
    for (size_t i = 0; i < streams.size(); ++i) {
      if (selection_.latest) streams[i]->thin_out(std::move(latest[i]), ranges[i].end);
      if (selection_.tail) ranges[i].start = find_tail_start(*streams[i], ranges[i], *selection_.tail);
      // Where damage hides the end, read on until it is met and reported.
      streams[i]->select({ranges[i].start, damaged[i] ? selection_.to : ranges[i].end});
      streams[i]->rest();
    }
  }

  void follow(Streams ready) {
    for (RecordStream* stream : ready) stream->extend_to(selection_.to);
    while (!is_done()) {
      const Deadline closing = closing_time();
      const bool is_last_turn = has_passed(closing);
      ready = deliver(ready, records_per_turn);
      if (is_done() || all_finished() || (is_last_turn && ready.empty())) return;
      sink_.flush();

      const Deadline deadline = ready.empty() ? std::min(limit_.deadline, closing) : Deadline();
      const Consumer::Changes changes = consumer_.poll({deadline, limit_.interrupt});
      if (changes.empty() && wait_readable(-1, {Deadline(), limit_.interrupt}) == WaitResult::interrupted)
        return;
      apply(changes, ready);
    }
  }

  /// Once the time of --until has come, new records would be too late for it.
  Deadline closing_time() const {
    const auto until = selection_.filter.until;
    return until ? deadline_after(std::max(*until - wall_clock(), Duration(0))) : no_deadline;
  }

  bool all_finished() const {
    return !streams_.empty() &&
           std::ranges::all_of(streams_, [](const auto& entry) { return entry.second.is_finished(); });
  }

  void apply(const Consumer::Changes& changes, Streams& ready) {
    for (Cursor* cursor : changes.added) {
      ready.push_back(&add(*cursor));
      ready.back()->select({selection_.from, selection_.to});
    }
    for (Cursor* cursor : changes.readable) ready.push_back(&streams_.at(cursor));
    for (Cursor* cursor : changes.removed) {
      std::erase(ready, &streams_.at(cursor));
      streams_.erase(cursor);
    }
    std::ranges::sort(ready, {}, [](const RecordStream* stream) { return std::pair(stream->id(), stream); });
    ready.erase(std::unique(ready.begin(), ready.end()), ready.end());
  }

  /// Returns the streams that may have more after `budget` records.
  Streams deliver(const Streams& streams, int64_t budget) {
    if (selection_.merge) return deliver_merged(streams, budget);
    Streams unfinished;
    for (RecordStream* stream : streams) {
      const int64_t goal = goal_after(budget);
      selection_.whole_batches ? deliver_batches(*stream, goal) : deliver_records(*stream, goal);
      if (delivered_ >= goal) unfinished.push_back(stream);
      if (delivered_ < goal || streams_.size() > max_kept_open) put_aside(*stream);
    }
    return unfinished;
  }

  int64_t goal_after(int64_t budget) const {
    return delivered_ + std::min(budget, selection_.count - delivered_);
  }

  void deliver_records(RecordStream& stream, int64_t goal) {
    while (delivered_ < goal) {
      std::span<const Record> run = stream.peek_run();
      if (run.empty()) return;
      run = run.first(std::min(std::ssize(run), goal - delivered_));
      sink_.take(stream.id(), run);
      stream.pop(run.size());
      delivered_ += std::ssize(run);
    }
  }

  void deliver_batches(RecordStream& stream, int64_t goal) {
    while (delivered_ < goal) {
      const auto batch = stream.next_batch();
      if (!batch) return;
      sink_.take(*batch);
      if (!batch->is_control()) delivered_ += batch->record_count().value_or(1);
    }
  }

  Streams deliver_merged(const Streams& streams, int64_t budget) {
    using Head = std::pair<Timestamp, size_t>;
    std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
    const auto offer = [&](size_t i) {
      const Record* record = streams[i]->peek();
      record != nullptr ? heads.emplace(record->timestamp, i) : put_aside(*streams[i]);
    };
    for (size_t i = 0; i < streams.size(); ++i) offer(i);
    for (const int64_t goal = goal_after(budget); !heads.empty() && delivered_ < goal;) {
      const size_t i = heads.top().second;
      heads.pop();
      deliver_records(*streams[i], delivered_ + 1);
      if (delivered_ < selection_.count) offer(i);
    }
    return heads.empty() ? Streams() : streams;
  }

  void put_aside(RecordStream& stream) const {
    if (!selection_.follow || streams_.size() > max_kept_open) stream.rest();
  }

  Consumer& consumer_;
  const Selection& selection_;
  RecordSink& sink_;
  WaitLimit limit_;
  std::map<Cursor*, RecordStream> streams_;
  int64_t delivered_ = 0;
};

}  // namespace

int64_t scan(Consumer& consumer, const Selection& selection, RecordSink& sink, const WaitLimit& limit) {
  return Scan(consumer, selection, sink, limit).run();
}

}  // namespace klog
