#include "libklog/coordinator/transactions/orphan_check.h"

#include "libklog/format/local_producer.h"
#include "libklog/net/metrics/metrics_server.h"
#include "libklog/storage/partition/lost_markers.h"

namespace klog {
namespace {

/// So few that the first check, which looks at the files of all partitions, leaves the disk's queue to
/// others.
constexpr size_t partitions_in_one_look = 4;
constexpr size_t max_suspects = 50'000;
constexpr Duration orphan_check_timeout{5000};

}  // namespace

/// One check. Its steps follow each other, and the last one schedules the next check.
struct OrphanCheck::Round {
  std::vector<std::weak_ptr<Partition>> unseen;
  Suspects suspects;
};

void OrphanCheck::schedule() {
  parts_.queues.requests.run_at(deadline_after(interval_), [this] {
    const auto round = std::make_shared<Round>();
    for (const auto& partition : parts_.partitions.all()) {
      if (partition->may_have_open_transactions()) round->unseen.push_back(partition);
    }
    look_at_next_partitions(round);
  });
}

void OrphanCheck::look_at_next_partitions(const std::shared_ptr<Round>& round) {
  if (is_stopped_) return;
  if (round->unseen.empty() || round->suspects.size() >= max_suspects) {
    if (round->suspects.empty()) return schedule();
    // Otherwise the cache may lack __transaction_state only because that is new.
    return parts_.store.after_catch_up([this, round](bool has_caught_up) {
      has_caught_up ? parts_.queues.requests.run([this, round] { ask_coordinators(round); }) : schedule();
    });
  }
  std::vector<std::shared_ptr<Partition>> next;
  for (; next.size() < partitions_in_one_look && !round->unseen.empty(); round->unseen.pop_back()) {
    if (auto partition = round->unseen.back().lock()) next.push_back(std::move(partition));
  }
  const bool has_no_local_writers = parts_.partitions.is_in_cluster();
  const auto look = [&](const std::shared_ptr<Partition>& partition, auto answer) {
    // A partition that cannot be read has no suspects in this round.
    partition->list_open_transactions([=](const Outcome& /*logged*/, const ProducerSnapshot& open) {
      Suspects found;
      for (const ProducerSnapshotEntry& producer : open) {
        const int64_t id = producer.producer_id;
        if (is_server_producer(id) || (has_no_local_writers && is_local_producer(id)) ||
            is_finished_local_writer(partition->directory(), id))
          found[{id, partition->id().topic, partition->id().partition}] = {partition, producer};
      }
      answer(std::move(found));
    });
  };
  gather<Suspects>(next, look, [this, round](std::vector<Suspects> found) {
    for (Suspects& some : found) round->suspects.merge(some);
    parts_.queues.requests.run([this, round] { look_at_next_partitions(round); });
  });
}

void OrphanCheck::ask_coordinators(const std::shared_ptr<Round>& round) {
  FindTransactionsRequest common;
  for (const auto& [open, suspect] : round->suspects) common.open.push_back(open);
  std::map<BrokerId, FindTransactionsRequest> requests;
  BrokerId self = no_broker;
  const Outcome planning = attempt(parts_.log, [&] {
    self = parts_.metadata.roster()->self.id;
    const auto topic = parts_.metadata.find(std::string(transaction_state_topic));
    for (const int32_t home : topic ? topic->topic.partitions : std::vector<int32_t>())
      requests.try_emplace(topic->partition(home).leader, common)
          .first->second.state_partitions.push_back(home);
  });
  if (planning.error != KafkaError::none || requests.contains(no_broker)) return schedule();

  const auto ask = [&](const auto& entry, auto answer) {
    if (entry.first == self) {
      return parts_.own.find(entry.second,
                             [answer](KafkaError error, std::vector<ProducerInPartition> known) {
                               answer({error, std::move(known)});
                             });
    }
    parts_.peers.send(
        entry.first, PeerRequests::Lane::coordinators, entry.second, deadline_after(orphan_check_timeout),
        [answer](std::optional<FindTransactionsResponse> response) {
          answer(std::move(response).value_or(FindTransactionsResponse{KafkaError::network_exception}));
        });
  };
  gather<FindTransactionsResponse>(requests, ask, [this, round](const auto& answers) {
    for (const FindTransactionsResponse& answer : answers) {
      if (answer.error != KafkaError::none) return schedule();
      for (const ProducerInPartition& known : answer.known) round->suspects.erase(known);
    }
    parts_.queues.requests.run([this, round] {
      abort_all(round->suspects);
      schedule();
    });
  });
}

/// Most of them have simply ended since the look. The partition then writes nothing.
void OrphanCheck::abort_all(const Suspects& orphans) {
  for (const auto& [open, orphan] : orphans) {
    const auto partition = orphan.partition.lock();
    if (!partition) continue;
    const ProducerSnapshotEntry& producer = orphan.producer;
    MarkerRequest request;
    request.marker = {producer.producer_id, producer.epoch, ControlType::abort,
                      std::max(producer.coordinator_epoch, 0)};
    request.only_if_open_at = producer.open_transaction;
    request.only_if_last_offset = producer.last_offset;
    request.deadline = deadline_after(orphan_check_timeout);
    request.done = [this, id = partition->id(), producer](const Outcome& /*outcome*/, bool has_written) {
      if (!has_written) return;  // If the orphan is still there, the next check finds it again.
      ++aborted_;
      parts_.log(
          fmt::format("{}: aborted the transaction of producer {} from offset {}, which no coordinator knows",
                      id, producer.producer_id, producer.open_transaction.value_or(Offset())));
    };
    attempt(parts_.log, [&] { partition->append_marker(std::move(request)); });
  }
}

void OrphanCheck::show(MetricsPage& page) const {
  page.counter({"orphaned_transactions_total",
                "Open transactions that no coordinator knew, and that this leader has aborted."},
               {}, aborted_);
}

}  // namespace klog
