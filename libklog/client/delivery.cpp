#include "libklog/client/delivery.h"

#include <algorithm>
#include <queue>
#include <set>

namespace klog {
namespace {

/// Up to so many partitions keep their files and buffers between turns.
constexpr size_t max_kept_open = 32;

/// A merge of more partitions cannot afford a batch of each. They share `merge_bytes` instead.
constexpr size_t max_merged_batches = 16;
constexpr size_t merge_bytes = 8 * mib;

}  // namespace

RecordStream& Delivery::add(Cursor& cursor) {
  return streams_.try_emplace(&cursor, cursor, selection_.filter, deadline_).first->second;
}

void Delivery::apply(const Consumer::Changes& changes, Streams& ready) {
  std::set<RecordStream*> listed(ready.begin(), ready.end());
  for (Cursor* cursor : changes.readable) {
    if (listed.insert(&streams_.at(cursor)).second) ready.push_back(&streams_.at(cursor));
  }
  for (Cursor* cursor : changes.removed) {
    std::erase(ready, &streams_.at(cursor));
    streams_.erase(cursor);
  }
}

bool Delivery::all_finished() const {
  return !streams_.empty() &&
         std::ranges::all_of(streams_, [](const auto& entry) { return entry.second.is_finished(); });
}

bool Delivery::deliver(RecordStream& stream, int64_t budget) {
  const int64_t goal = goal_after(budget);
  selection_.whole_batches ? deliver_batches(stream, goal) : deliver_records(stream, goal);
  return delivered_ >= goal;
}

int64_t Delivery::goal_after(int64_t budget) const {
  return delivered_ + std::min(budget, selection_.count - delivered_);
}

void Delivery::deliver_records(RecordStream& stream, int64_t goal) {
  while (delivered_ < goal) {
    std::span<const Record> run = stream.peek_run();
    if (run.empty()) return;
    run = run.first(std::min(std::ssize(run), goal - delivered_));
    sink_.take(stream.id(), run);
    stream.pop(run.size());
    delivered_ += std::ssize(run);
    if (std::exchange(is_in_a_hurry_, false)) sink_.flush();
  }
}

void Delivery::deliver_batches(RecordStream& stream, int64_t goal) {
  while (delivered_ < goal) {
    const auto selected = stream.next_batch(selection_.count - delivered_);
    if (!selected) return;
    sink_.take(selected->batch);
    delivered_ += selected->records;
  }
}

void Delivery::tell_of_open_transactions() const {
  if (is_done()) return;
  std::multimap<TopicPartition, Cursor*> in_order;
  for (const auto& [cursor, stream] : streams_) {
    if (stream.position() < selection_.to) in_order.emplace(stream.id(), cursor);
  }
  for (const auto& [id, cursor] : in_order) cursor->tell_of_open_transaction();
}

bool Delivery::deliver_merged(const Streams& streams, int64_t budget) {
  using Head = std::pair<Timestamp, size_t>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto offer = [&](size_t i) {
    if (streams_.size() > max_merged_batches && streams[i]->cursor().rereads_cheaply())
      streams[i]->hold_next(merge_bytes / streams_.size());
    const Record* record = streams[i]->peek();
    record != nullptr ? heads.emplace(record->timestamp, i) : put_aside(*streams[i], /*has_more=*/false);
  };
  for (size_t i = 0; i < streams.size(); ++i) offer(i);
  for (const int64_t goal = goal_after(budget); !heads.empty() && delivered_ < goal;) {
    const size_t i = heads.top().second;
    heads.pop();
    deliver_records(*streams[i], delivered_ + 1);
    if (delivered_ < selection_.count) offer(i);
  }
  return !heads.empty();
}

void Delivery::put_aside(RecordStream& stream, bool has_more) const {
  if ((!has_more && !selection_.follow) || streams_.size() > max_kept_open) stream.rest();
}

}  // namespace klog
