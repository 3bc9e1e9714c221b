#include "libklog/coordinator/transactions/transaction_shard.h"

#include "libklog/base/escape.h"

namespace klog {
namespace {

constexpr Duration longest_tick_pause{10'000};
constexpr int32_t max_expiries_in_a_tick = 1000;

Deadline deadline_of_first(const TransactionTable::Schedule& schedule) {
  if (schedule.empty()) return no_deadline;
  const Timestamp now = wall_clock();
  const Timestamp due = schedule.begin()->first;
  return due <= now ? Deadline::min() : deadline_after(due - now);
}

}  // namespace

TransactionShard::~TransactionShard() {
  for (const auto& [id, completion] : completions_) completion->abandon();
  table_.clear();
  count_usage();
}

void TransactionShard::replay(const FetchedBatch& batch) {
  table_.add(batch);
  count_usage();
  if (is_replayed_ && std::exchange(pause_, shortest_pause) != shortest_pause)
    earliest_tick_ = deadline_after(pause_);
}

void TransactionShard::forget_replayed() {
  table_.clear();
  is_replayed_ = false;
  count_usage();
}

void TransactionShard::count_usage() {
  const int64_t open = std::ssize(table_.ongoing()) + std::ssize(table_.prepared());
  context_.usage.open += open - std::exchange(counted_open_, open);
  context_.usage.bytes += table_.bytes() - std::exchange(counted_bytes_, table_.bytes());
}

void TransactionShard::catch_up(ShardOperation& operation) {
  operation.catch_up();
  is_replayed_ = true;
}

void TransactionShard::start(ShardOperation& operation) {
  catch_up(operation);
  if (!table_.states().empty()) connections_.forget_all();
}

Deadline TransactionShard::next_tick() {
  if (!is_replayed_ || !table_.prepared().empty() || !completions_.empty())
    return std::max(earliest_tick_, steady_now());
  const Deadline due = std::min(deadline_of_first(table_.ongoing()), deadline_of_first(table_.idle()));
  return std::max({due, earliest_tick_, steady_now()});
}

void TransactionShard::tick(ShardOperation& operation) {
  earliest_tick_ = deadline_after(pause_);
  pause_ = std::min(2 * pause_, longest_tick_pause);
  catch_up(operation);
  std::erase_if(completions_, [&](const auto& entry) { return !completion_of(entry.first); });

  const Timestamp now = wall_clock();
  std::vector<std::string> in_need;
  for (const auto& [due, id] : table_.ongoing()) {
    if (due > now) break;
    in_need.emplace_back(id);
  }
  for (const std::string_view id : table_.prepared()) {
    const auto completion = completion_of(id);
    if (!completion || !completion->has_begun() || completion->has_all_markers()) in_need.emplace_back(id);
  }
  for (const std::string& id : in_need) context_.submit_attendance(partition_, id);
  for (const auto& [due, id] : table_.idle()) {
    if (due > now || operation.records.count() == max_expiries_in_a_tick) break;
    operation.records.add({.timestamp = now, .key = encode_transaction_key(id)});
  }
  if (in_need.empty() && operation.records.empty()) {
    pause_ = shortest_pause;
    earliest_tick_ = deadline_after(pause_);
  }
}

std::shared_ptr<Completion> TransactionShard::completion_of(std::string_view id) const {
  const auto found = completions_.find(id);
  const StoredTransaction* state = table_.find(id);
  const bool counts = found != completions_.end() && state != nullptr && found->second->decision() == *state;
  return counts ? found->second : nullptr;
}

/// The id's state. A transaction is complete once it has its markers, also if that could not be stored.
const StoredTransaction* TransactionShard::current(ShardOperation& operation, const std::string& id) {
  catch_up(operation);
  const auto completion = completion_of(id);
  if (!completion) completions_.erase(id);
  if (!completion || !completion->has_all_markers()) return table_.find(id);
  completed_ = after_markers(completion->decision(), wall_clock());
  return &completed_;
}

TransactionShard::Step TransactionShard::carry_out(ShardOperation& operation, const std::string& id,
                                                   const StoredTransaction* state, TransactionPlan plan) {
  Step step{plan.error, plan.producer, plan.must_repeat, nullptr, operation.leader_epoch};
  if (plan.next) {
    add_transaction_record(operation.records, id, *plan.next);
    state = &*plan.next;
  }
  if (plan.error != KafkaError::none || state == nullptr || !state->is_prepared()) return step;
  std::shared_ptr<Completion>& completion = completions_[id];
  if (!completion) completion = std::make_shared<Completion>(*state, operation.leader_epoch);
  step.completion = completion;
  return step;
}

TransactionShard::Step TransactionShard::carry_out_unless_late(ShardOperation& operation,
                                                               const TransactionCaller& caller,
                                                               const StoredTransaction* state,
                                                               TransactionPlan plan) {
  if (plan.error == KafkaError::none && caller.connected_at) {
    if (!connections_.is_late(caller.producer.id, *caller.connected_at)) {
      connections_.note(caller.producer.id, *caller.connected_at);
    } else if (caller.protocol == TransactionProtocol::v1) {
      plan = {delayed_request};
    }
  }
  return carry_out(operation, caller.id, state, std::move(plan));
}

TransactionShard::Step TransactionShard::init(ShardOperation& operation, const TransactionCaller& caller,
                                              int32_t timeout_ms) {
  const StoredTransaction* state = current(operation, caller.id);
  if (state == nullptr && context_.usage.bytes >= context_.limits.max_state_bytes) {
    context_.log(Notice::caused_by_peer(
        "refused a transactional id",
        fmt::format("refused a transactional id, {}, since the others take too much memory; lower "
                    "transactional.id.expiration.ms",
                    quote(caller.id))));
    return {KafkaError::coordinator_not_available};
  }
  TransactionPlan plan = plan_init(state, caller.producer, timeout_ms, wall_clock());
  if (plan.error == KafkaError::none && caller.connected_at) {
    const bool fences = state != nullptr && plan.next;
    if (fences && connections_.is_late(state->producer_id, *caller.connected_at)) return {delayed_request};
    if (!plan.must_repeat) connections_.note(plan.producer.id, *caller.connected_at);
  }
  return carry_out(operation, caller.id, state, std::move(plan));
}

TransactionShard::Step TransactionShard::add(ShardOperation& operation, const TransactionCaller& caller,
                                             const std::set<TopicPartition>& partitions) {
  const StoredTransaction* state = current(operation, caller.id);
  return carry_out_unless_late(operation, caller, state,
                               plan_add(state, caller.producer, partitions, caller.protocol, wall_clock()));
}

TransactionShard::Step TransactionShard::verify(ShardOperation& operation, const TransactionCaller& caller,
                                                const std::set<TopicPartition>& partitions) {
  const StoredTransaction* state = current(operation, caller.id);
  return carry_out(operation, caller.id, state, plan_verify(state, caller.producer, partitions));
}

TransactionShard::Step TransactionShard::end(ShardOperation& operation, const TransactionCaller& caller,
                                             bool commits) {
  const StoredTransaction* state = current(operation, caller.id);
  return carry_out_unless_late(operation, caller, state,
                               plan_end(state, caller.producer, commits, caller.protocol, wall_clock()));
}

TransactionShard::Step TransactionShard::attend(ShardOperation& operation, const std::string& id) {
  const StoredTransaction* state = current(operation, id);
  TransactionPlan plan;
  if (state == &completed_) {
    // If this record is lost, the markers are only written again.
    operation.needs_commit = false;
    plan.next = completed_;
  } else if (state != nullptr && state->status == TransactionStatus::ongoing &&
             state->times_out_at() <= wall_clock()) {
    plan.next = after_timeout(*state, wall_clock());
  } else if (state == nullptr || !state->is_prepared()) {
    operation.needs_commit = false;  // A tick has come too late, which is not worth a sync.
  }
  return carry_out(operation, id, state, std::move(plan));
}

std::optional<TransactionState> TransactionShard::describe(ShardOperation& operation, const std::string& id) {
  const StoredTransaction* state = current(operation, id);
  if (state == nullptr) return std::nullopt;
  TransactionState described = static_cast<const TransactionState&>(*state);
  if (const auto completion = completion_of(id)) described.partitions = completion->unmarked();
  return described;
}

const TransactionTable::States& TransactionShard::states(ShardOperation& operation) {
  catch_up(operation);
  return table_.states();
}

std::vector<ProducerInPartition> TransactionShard::find(ShardOperation& operation,
                                                        const std::vector<ProducerInPartition>& open) {
  catch_up(operation);
  std::map<int64_t, const StoredTransaction*> by_producer;
  const auto take = [&](std::string_view id) {
    const StoredTransaction* state = table_.find(id);
    by_producer[state->producer_id] = state;
  };
  for (const auto& [due, id] : table_.ongoing()) take(id);
  for (const std::string_view id : table_.prepared()) take(id);
  std::vector<ProducerInPartition> known;
  for (const ProducerInPartition& asked : open) {
    const auto found = by_producer.find(asked.producer_id);
    if (found != by_producer.end() && found->second->partitions.contains({asked.topic, asked.partition}))
      known.push_back(asked);
  }
  return known;
}

}  // namespace klog
