#include "libklog/coordinator/transactions/transaction_coordinator.h"

#include "libklog/base/escape.h"
#include "libklog/net/metrics/metrics_server.h"
#include "libklog/storage/partition/slot_state.h"
#include "libklog/storage/transaction/state_topic.h"

namespace klog {
namespace {

constexpr Duration patience_for_markers{2000};
constexpr Duration first_pause_of_loading{100};
constexpr Duration longest_pause_of_loading = std::chrono::minutes(1);

const std::string& state_topic_name() {
  static const std::string name(transaction_state_topic);
  return name;
}

/// Whether a client gives up a transaction or a producer after this error.
bool is_final_refusal(KafkaError error) {
  return error == KafkaError::producer_fenced || error == KafkaError::invalid_producer_id_mapping ||
         error == KafkaError::invalid_txn_state || error == KafkaError::transaction_abortable;
}

Reply<ProducerEpoch> without_producer(const Reply<>& reply) {
  return [reply](KafkaError error, ProducerEpoch /*unchanged*/) { reply(error); };
}

}  // namespace

/// A request of a producer, which runs again if it has had to wait for markers.
struct TransactionCoordinator::Task {
  std::string id;
  int32_t home;
  Request request;
  Reply<ProducerEpoch> reply;
  Deadline patience;  ///< For markers.
};

TransactionCoordinator::TransactionCoordinator(Parts parts, const TransactionLimits& limits)
    : parts_(std::move(parts)),
      is_cluster_node_(parts_.partitions.is_in_cluster()),
      context_{limits, is_cluster_node_, parts_.log,
               [this](int32_t home, const std::string& id) { attend(home, id, [] {}); }},
      runtime_({.name = state_topic_name(),
                .directory = parts_.directory,
                .queues = parts_.queues,
                .metadata = parts_.metadata,
                .partitions = parts_.partitions,
                .log = parts_.log,
                .reads_only_durable = true},
               [this](const PartitionDirectory& home) {
                 return std::make_shared<TransactionShard>(context_, home.id().partition);
               }) {}

void TransactionCoordinator::start() {
  parts_.partitions.on_leadership([this](const TopicPartition& id) {
    if (id.topic == transaction_state_topic) load(id.partition, first_pause_of_loading);
  });
  if (is_cluster_node_) return;
  run_or_report(parts_.log, "transactions do not time out", [&] {
    const auto topic = parts_.metadata.find(state_topic_name());
    for (const int32_t home : topic ? topic->topic.partitions : std::vector<int32_t>()) {
      if (parts_.directory.fs().exists(parts_.directory.partition({state_topic_name(), home}).directory()))
        load(home, first_pause_of_loading);
    }
  });
}

void TransactionCoordinator::load(int32_t home, Duration pause) {
  const auto request = [](TransactionShard& /*loaded*/, ShardOperation& operation) {
    operation.needs_commit = false;
  };
  runtime_.run(home, request, [this, home, pause](KafkaError error) {
    if (error == KafkaError::none || !parts_.partitions.find({state_topic_name(), home})) return;
    parts_.queues.timers.run_at(deadline_after(pause), [this, home, pause] {
      load(home, std::min(2 * pause, longest_pause_of_loading));
    });
  });
}

/// Returns nothing if a lone server has had no transaction yet.
std::optional<int32_t> TransactionCoordinator::find_home(const std::string& id) {
  const auto topic = parts_.metadata.find(state_topic_name());
  if (!topic && is_cluster_node_)
    refuse(KafkaError::not_coordinator, "FindCoordinator has not created {} yet", transaction_state_topic);
  if (!topic) return std::nullopt;
  const int32_t home = transaction_partition_of(id, count_of_transaction_homes(topic->topic));
  return topic->topic.has_partition(home) ? std::optional(home) : std::nullopt;
}

BrokerId TransactionCoordinator::leader_for(const std::string& id) {
  if (!is_cluster_node_) return parts_.metadata.roster()->self.id;
  const auto topic = parts_.metadata.find(state_topic_name());
  if (!topic) return no_broker;
  return topic->partition(transaction_partition_of(id, count_of_transaction_homes(topic->topic))).leader;
}

void TransactionCoordinator::check_id(const std::string& id) const {
  if (id.empty() || id.size() > INT16_MAX || (!is_cluster_node_ && is_local_transactional_id(id)))
    refuse(KafkaError::invalid_request, "{} is not a client's transactional id", quote(id));
}

void TransactionCoordinator::init(const TransactionCaller& caller, int32_t timeout_ms,
                                  const Reply<ProducerEpoch>& reply) {
  const Outcome refusal = attempt(parts_.log, [&] { check_id(caller.id); });
  if (refusal.error != KafkaError::none) return reply(refusal.error, {});
  if (timeout_ms <= 0 || Duration(timeout_ms) > context_.limits.max_timeout)
    return reply(KafkaError::invalid_transaction_timeout, {});
  const Request request = [caller, timeout_ms](TransactionShard& shard, ShardOperation& operation) {
    return shard.init(operation, caller, timeout_ms);
  };
  const auto submit = [this, caller, request, reply] {
    if (!is_cluster_node_) {
      const LogDirectory& directory = parts_.directory;
      const auto known = parts_.metadata.find(state_topic_name());
      prepare_home_of_transaction(
          directory, known ? known->topic : find_or_create_transaction_topic(directory, parts_.log),
          caller.id, parts_.log);
    }
    serve(caller, request, reply);
  };
  runtime_.retry_while_locked(submit, [reply](KafkaError error) { reply(error, {}); });
}

void TransactionCoordinator::add(const TransactionCaller& caller, std::set<TopicPartition> partitions,
                                 const Reply<>& reply) {
  auto request = [caller, partitions = std::move(partitions)](TransactionShard& shard,
                                                              ShardOperation& operation) {
    return shard.add(operation, caller, partitions);
  };
  serve(caller, std::move(request), without_producer(reply));
}

void TransactionCoordinator::verify(const TransactionCaller& caller, std::set<TopicPartition> partitions,
                                    const Reply<>& reply) {
  auto request = [caller, partitions = std::move(partitions)](TransactionShard& shard,
                                                              ShardOperation& operation) {
    return shard.verify(operation, caller, partitions);
  };
  serve(caller, std::move(request), without_producer(reply));
}

void TransactionCoordinator::end(const TransactionCaller& caller, bool commits,
                                 const Reply<ProducerEpoch>& reply) {
  const auto request = [caller, commits](TransactionShard& shard, ShardOperation& operation) {
    return shard.end(operation, caller, commits);
  };
  serve(caller, request, reply);
}

void TransactionCoordinator::serve(const TransactionCaller& caller, Request request,
                                   const Reply<ProducerEpoch>& reply) {
  const std::string& id = caller.id;
  const Outcome refusal = attempt(parts_.log, [&] { check_id(id); });
  if (refusal.error != KafkaError::none) return reply(refusal.error, {});
  std::optional<int32_t> home;
  try {
    home = find_home(id);
  } catch (const Error& error) {
    return reply(runtime_.error_for_client(error), {});
  }
  if (!home) return reply(KafkaError::invalid_producer_id_mapping, {});
  const Deadline patience = deadline_after(caller.waits_for_markers ? patience_for_markers : Duration(0));
  run(std::make_shared<const Task>(Task{id, *home, std::move(request), reply, patience}));
}

void TransactionCoordinator::run(const std::shared_ptr<const Task>& task) {
  runtime_.ask<Step>(task->home, task->request, [this, task](KafkaError error, const Step& step) {
    error == KafkaError::none ? conclude(task, step) : task->reply(error, {});
  });
}

/// All that the step has seen and written is durable.
void TransactionCoordinator::conclude(const std::shared_ptr<const Task>& task, const Step& step) {
  if (is_final_refusal(step.error)) {
    // A coordinator that has been replaced unawares lacks what its successor has stored.
    return confirm_epochs({{task->home, step.coordinator_epoch}},
                          [task, refusal = step.error](KafkaError error) {
                            task->reply(error == KafkaError::none ? refusal : error, {});
                          });
  }
  if (!step.completion) return task->reply(step.error, step.producer);
  send_markers(task->home, task->id, step.completion);
  step.completion->await(parts_.queues.timers, task->patience,
                         [this, task, producer = step.producer, must_repeat = step.must_repeat] {
                           if (!must_repeat) return task->reply(KafkaError::none, producer);
                           if (!has_passed(task->patience)) return run(task);
                           task->reply(KafkaError::concurrent_transactions, {});
                         });
}

void TransactionCoordinator::send_markers(int32_t home, const std::string& id,
                                          const std::shared_ptr<Completion>& completion) {
  if (!completion->begin()) return;
  if (completion->decision().has_timed_out()) {
    ++timeouts_;
    parts_.log(Notice::caused_by_peer(
        "aborted the transaction",
        fmt::format("aborted the transaction of {}, which had not ended within {}", quote(id),
                    format_duration(Duration(completion->decision().timeout_ms)))));
  }
  parts_.markers.send(id, completion, [this, home, id, completion] {
    if (!completion->has_all_markers()) return completion->end();
    ++(completion->decision().is_committed() ? commits_ : aborts_);
    attend(home, id, [completion] { completion->end(); });
  });
}

void TransactionCoordinator::attend(int32_t home, const std::string& id, std::function<void()> done) {
  const auto request = [id](TransactionShard& shard, ShardOperation& operation) {
    return shard.attend(operation, id);
  };
  // After a failure, the shard's next tick asks again.
  runtime_.ask<Step>(home, request,
                     [this, home, id, done = std::move(done)](KafkaError /*error*/, const Step& step) {
                       if (step.completion) send_markers(home, id, step.completion);
                       done();
                     });
}

/// Tells `done` whether this broker still leads these partitions in these epochs.
void TransactionCoordinator::confirm_epochs(std::map<int32_t, LeaderEpoch> epochs, const Reply<>& done) {
  parts_.store.confirm_leadership([this, epochs = std::move(epochs), done](bool is_confirmed) {
    const Outcome leading = attempt(parts_.log, [&] {
      const auto topic = parts_.metadata.get(state_topic_name());
      for (const auto& [home, epoch] : epochs) parts_.partitions.leader(topic, home, epoch);
    });
    done(is_confirmed && leading.error == KafkaError::none ? KafkaError::none : KafkaError::not_coordinator);
  });
}

void TransactionCoordinator::describe(const std::string& id,
                                      const Reply<std::optional<TransactionState>>& reply) {
  if (id.empty()) return reply(KafkaError::invalid_request, {});
  std::optional<int32_t> home;
  try {
    home = find_home(id);
  } catch (const Error& error) {
    return reply(runtime_.error_for_client(error), {});
  }
  if (!home) return reply(KafkaError::none, {});
  const auto request = [id](TransactionShard& shard, ShardOperation& operation) {
    operation.needs_commit = false;
    return shard.describe(operation, id);
  };
  runtime_.ask<std::optional<TransactionState>>(*home, request, reply);
}

void TransactionCoordinator::list(Filter filter, const Reply<Listed>& reply) {
  std::shared_ptr<const TopicMetadata> topic;
  try {
    topic = parts_.metadata.find(state_topic_name());
  } catch (const Error& error) {
    return reply(runtime_.error_for_client(error), {});
  }
  const auto request = [filter = std::make_shared<Filter>(std::move(filter))](TransactionShard& shard,
                                                                              ShardOperation& operation) {
    operation.needs_commit = false;
    Listed listed;
    for (const auto& [id, state] : shard.states(operation)) {
      if ((*filter)(state)) listed.emplace_hint(listed.end(), id, state);
    }
    return listed;
  };
  using Part = std::pair<KafkaError, Listed>;
  const auto ask = [&](int32_t home, auto answer) {
    // Clients have been told to ask this broker, and would miss the ids of a partition that it is taking up.
    const bool is_own =
        !is_cluster_node_ || topic->partition(home).leader == parts_.metadata.roster()->self.id;
    if (!is_own) return answer(Part());
    runtime_.ask<Listed>(home, request,
                         [answer](KafkaError error, Listed listed) { answer({error, std::move(listed)}); });
  };
  gather<Part>(
      topic ? topic->topic.partitions : std::vector<int32_t>(), ask, [reply](std::vector<Part> parts) {
        Listed all;
        for (auto& [error, listed] : parts) {
          if (error != KafkaError::none)
            return reply(
                error == KafkaError::unknown_server_error ? error : KafkaError::coordinator_load_in_progress,
                {});
          all.merge(listed);
        }
        reply(KafkaError::none, std::move(all));
      });
}

void TransactionCoordinator::find(const FindTransactionsRequest& request,
                                  const Reply<std::vector<ProducerInPartition>>& reply) {
  struct Found {
    KafkaError error = KafkaError::none;
    std::pair<int32_t, LeaderEpoch> led = {};
    std::vector<ProducerInPartition> known = {};
  };
  const auto open = std::make_shared<const std::vector<ProducerInPartition>>(request.open);
  const auto ask = [&](int32_t home, auto answer) {
    // The runtime would keep a runner for any number that it is given.
    std::shared_ptr<const TopicMetadata> topic;
    attempt(parts_.log, [&] { topic = parts_.metadata.find(state_topic_name()); });
    if (!topic || !topic->topic.has_partition(home)) return answer({KafkaError::not_coordinator});
    const auto search = [open, home](TransactionShard& shard, ShardOperation& operation) {
      return Found{KafkaError::none, {home, operation.leader_epoch}, shard.find(operation, *open)};
    };
    runtime_.ask<Found>(home, search, [answer](KafkaError error, Found found) {
      found.error = error;
      answer(std::move(found));
    });
  };
  const std::set<int32_t> homes(request.state_partitions.begin(), request.state_partitions.end());
  gather<Found>(homes, ask, [this, reply](const std::vector<Found>& parts) {
    std::map<int32_t, LeaderEpoch> epochs;
    std::vector<ProducerInPartition> known;
    for (const Found& part : parts) {
      if (part.error != KafkaError::none) return reply(part.error, {});
      epochs.insert(part.led);
      known.insert(known.end(), part.known.begin(), part.known.end());
    }
    confirm_epochs(std::move(epochs), [reply, known](KafkaError error) { reply(error, known); });
  });
}

void TransactionCoordinator::show(MetricsPage& page) const {
  page.gauge({"open_transactions", "Transactions of this coordinator that are ongoing or lack markers."}, {},
             context_.usage.open);
  const MetricsPage::Metric ended{"transactions_total", "Transactions that this coordinator has ended."};
  page.counter(ended, {{"outcome", "commit"}}, commits_);
  page.counter(ended, {{"outcome", "abort"}}, aborts_);
  page.counter({"transaction_timeouts_total", "Transactions that it has aborted after their timeout."}, {},
               timeouts_);
}

}  // namespace klog
