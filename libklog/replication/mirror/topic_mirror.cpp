#include "libklog/replication/mirror/topic_mirror.h"

#include "libklog/client/delivery.h"

namespace klog {
namespace {

constexpr Duration mirror_transaction_length{1000};
constexpr Duration forgetting_interval = std::chrono::minutes(10);
/// Enough for a mirror that has fenced this one to store its claim.
constexpr Duration pause_for_claim{500};
/// Bounds the memory of a source with many gaps.
constexpr int64_t max_runs_in_transaction = 200'000;
/// A Produce takes one batch of each partition, and Kafka serves one request of a connection at a time. So
/// several partitions take steps by turns, and their small batches share requests. Each holds a fetch.
constexpr size_t partitions_in_turn = 8;
/// Small uncompressed batches of one step are joined into one.
constexpr int64_t bytes_per_step = 448 * kib;

}  // namespace

void TopicMirror::claim(const std::vector<PartitionPlan>& plans, const TopicCursors& cursors) {
  MirrorSide& destination = context_.destination;
  const std::string& topic = route_.destination.topic;
  first_partition_ = plans.at(0).partition;
  writer_.transactions->init(route_.transactional_id());
  if (!writer_.positions) {
    writer_.positions.emplace(context_.fs, destination.topic(topic), *writer_.transactions,
                              context_.options.notify, context_.options.interrupt);
  }
  earlier_owner_ = latest_owner();

  std::vector<TopicPartition> ids;
  for (const PartitionPlan& plan : plans) ids.push_back({topic, plan.partition});
  destination.admin().look_ahead(ids);
  for (const PartitionPlan& plan : plans) {
    const int32_t number = plan.partition;
    partitions_.try_emplace(number, context_, writer_, route_, *cursors.at(number), plan,
                            destination.describe({topic, number}).offsets);
    ready_.push_back(number);
    touched_.insert(number);
  }
  forgetting_due_ = deadline_after(forgetting_interval);
  transact([] {});
}

void TopicMirror::wake(int32_t partition) {
  const auto found = partitions_.find(partition);
  if (found == partitions_.end() || found->second.state() != PartitionMirror::State::drained) return;
  found->second.wake();
  ready_.push_back(partition);
}

void TopicMirror::wake_all() {
  for (const auto& entry : partitions_) wake(entry.first);
}

void TopicMirror::open_sink() {
  const Target target = context_.destination.topic(route_.destination.topic);
  sink_ = writer_.transactions->make_sink(
      target, {.create = false, .notify = context_.options.notify, .interrupt = context_.options.interrupt});
  if (context_.destination.end_of_route(sink_->topic()).id != route_.destination.id)
    fail(ErrorCode::not_found, "{} was deleted", target.path);
  sink_->on_acknowledged(
      [this](int32_t partition, OffsetRange offsets) { partitions_.at(partition).acknowledge(offsets); });
}

void TopicMirror::rest() { sink_.reset(); }

void TopicMirror::forget_deleted_records() {
  for (auto& [number, partition] : partitions_) {
    const auto log = context_.destination.admin().describe({route_.destination.topic, number});
    if (!log.is_offline) partition.forget_below(log.offsets.start);
    touched_.insert(number);
  }
  forgetting_due_ = deadline_after(forgetting_interval);
}

void TopicMirror::copy() {
  sink_ ? sink_->refresh() : open_sink();
  if (has_passed(forgetting_due_)) forget_deleted_records();
  transact([&] { write_records(); });
}

void TopicMirror::write_records() {
  BatchForwarder forwarder(*sink_, context_.options.until);
  const Deadline commit_due = deadline_after(mirror_transaction_length);
  new_runs_ = 0;
  while ((!ready_.empty() || !in_turn_.empty()) && may_go_on(commit_due)) {
    // A throttled mirror sends evenly, and fetches no more than it must.
    if (sink_->gathers() && !writer_.throttle) {
      sink_->write_together([&] { take_steps(forwarder, partitions_in_turn, commit_due); });
    } else {
      take_steps(forwarder, 1, commit_due);
    }
  }
  for (const int32_t number : std::exchange(in_turn_, {})) end_turn(number);
  sink_->settle();  // The positions hold the offsets that the destination has given.
}

/// Gives a step to each partition that is in its turn, and to further ones, until `width` are in their turn
/// or as many full steps are taken.
void TopicMirror::take_steps(BatchForwarder& forwarder, size_t width, Deadline commit_due) {
  size_t owed = in_turn_.size();
  for (int64_t room = static_cast<int64_t>(width) * bytes_per_step; room > 0 && may_go_on(commit_due);) {
    if (owed == 0 && (ready_.empty() || in_turn_.size() >= width)) return;
    std::deque<int32_t>& queue = owed > 0 ? in_turn_ : ready_;
    if (owed > 0) --owed;
    const int32_t number = queue.front();
    queue.pop_front();
    touched_.insert(number);
    PartitionMirror& partition = partitions_.at(number);
    const int64_t runs_before = partition.held_runs();
    room -= partition.copy(forwarder, {bytes_per_step, max_runs_in_transaction - new_runs_, commit_due});
    new_runs_ += partition.held_runs() - runs_before;
    partition.has_had_its_turn() ? end_turn(number) : in_turn_.push_back(number);
  }
}

bool TopicMirror::may_go_on(Deadline commit_due) const {
  return new_runs_ < max_runs_in_transaction && !has_passed(commit_due) &&
         !(writer_.throttle && writer_.throttle->paid_at() >= commit_due) &&
         !is_interrupted({.interrupt = context_.options.interrupt});
}

void TopicMirror::end_turn(int32_t number) {
  PartitionMirror& partition = partitions_.at(number);
  partition.end_turn();
  if (partition.state() == PartitionMirror::State::has_more) ready_.push_back(number);
  if (partition.state() == PartitionMirror::State::ended) ++ended_;
}

void TopicMirror::transact(const std::function<void()>& write) {
  std::vector<PositionChange> changes;
  try {
    writer_.transactions->begin(route_.transactional_id());
    write();
    for (const int32_t number : touched_) partitions_.at(number).add_changes(changes);
    writer_.positions->write(changes);
    writer_.transactions->commit();
  } catch (const Error&) {
    writer_.transactions->abort();
    throw;
  }
  for (PositionChange& change : changes)
    context_.destination.positions().table().put(change.key, std::move(change.value));
  for (const int32_t number : std::exchange(touched_, {})) partitions_.at(number).note_commit();
  writer_.positions->maintain();
}

std::optional<Offset> TopicMirror::translate(int32_t partition, Offset committed) {
  const auto found = partitions_.find(partition);
  if (found == partitions_.end()) return std::nullopt;
  return found->second.translate(committed);
}

std::string TopicMirror::latest_owner() {
  context_.destination.positions().catch_up();
  const auto position = context_.destination.find_position(route_.position_key(first_partition_),
                                                           MirrorSide::Marker::not_awaited);
  return position ? position->owner : "";
}

bool TopicMirror::was_taken_over() {
  if (!writer_.positions) return false;
  pause_mirror(pause_for_claim, context_.options.interrupt);
  const std::string owner = latest_owner();
  return owner != writer_.owner && owner != earlier_owner_;
}

}  // namespace klog
