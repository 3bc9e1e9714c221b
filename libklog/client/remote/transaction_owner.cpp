#include "libklog/client/remote/transaction_owner.h"

#include "libklog/base/escape.h"
#include "libklog/client/remote/marker_search.h"
#include "libklog/client/remote/remote_group.h"
#include "libklog/protocol/messages/add_offsets_to_txn.h"
#include "libklog/protocol/messages/add_partitions_to_txn.h"
#include "libklog/protocol/messages/describe_transactions.h"
#include "libklog/protocol/messages/end_txn.h"
#include "libklog/protocol/messages/find_coordinator.h"
#include "libklog/protocol/messages/init_producer_id.h"
#include "libklog/protocol/messages/txn_offset_commit.h"

namespace klog {
namespace {

constexpr Duration shortest_transaction_timeout{1000};

/// Version 3, of Kafka 2.5, brought the fencing of a group's members, and new epochs for a known owner.
using FencingInitRequest = InVersions<InitProducerIdRequest, 3>;
using ProducersAddRequest =
    InVersions<AddPartitionsToTxnRequest, 0, AddPartitionsToTxnRequest::first_broker_version - 1>;

/// Whether this answer to a commit shows that the transaction does not count. A producer that is fenced
/// when it asks again may have committed with an earlier request.
bool rules_out_commit(KafkaError answer, bool is_first_request) {
  using enum KafkaError;
  if (answer == invalid_txn_state) return true;
  return is_first_request && (answer == producer_fenced || answer == invalid_producer_epoch ||
                              answer == invalid_producer_id_mapping || answer == transaction_abortable ||
                              answer == transactional_id_authorization_failed);
}

}  // namespace

TransactionOwner::TransactionOwner(Cluster& cluster, const std::string& id, TransactionProtocol protocol)
    : cluster_(cluster),
      coordinator_(cluster, FindCoordinatorRequest::transaction_key, id, "the transactional id " + quote(id)),
      protocol_(protocol) {}

template <typename Request>
typename Request::Response TransactionOwner::call(int32_t broker, Request request) {
  try {
    return cluster_.call(broker, std::move(request));
  } catch (const Error&) {
    needs_new_epoch_ = true;  // The request may yet arrive.
    throw;
  }
}

template <typename Request>
typename Request::Response TransactionOwner::call_in_protocol(int32_t broker, Request request) {
  if (protocol_ == TransactionProtocol::v2) return call(broker, InProtocolV2<Request>{std::move(request)});
  return call(broker, InProtocolV1<Request>{std::move(request)});
}

void TransactionOwner::adopt(int64_t producer_id, int16_t epoch) {
  producer_id_ = producer_id;
  epoch_ = epoch;
  sequences_.clear();
  needs_new_epoch_ = false;
}

/// Returns the first answer that another try would not change.
KafkaError TransactionOwner::ask_for_epoch(int64_t producer_id, int16_t epoch) {
  return coordinator_.retrying([&](int32_t coordinator) {
    const auto response =
        call(coordinator, FencingInitRequest{{id(), wire_ms(timeout_), producer_id, epoch}});
    if (reaction_to(response.error) != Reaction::none) check_answer(response.error, coordinator_.subject());
    if (response.error == KafkaError::none) adopt(response.producer_id, response.epoch);
    return response.error;
  });
}

Duration TransactionOwner::init(Duration timeout) {
  needs_init_ = true;
  open_ = {};
  timeout_ = std::min(timeout, Duration(INT32_MAX));
  KafkaError answer = ask_for_epoch(-1, -1);
  while (answer == KafkaError::invalid_transaction_timeout && timeout_ > shortest_transaction_timeout) {
    timeout_ = std::max(timeout_ / 2, shortest_transaction_timeout);
    answer = ask_for_epoch(-1, -1);
  }
  check_transaction_answer(answer, coordinator_.subject());
  needs_init_ = may_lack_markers_ = false;
  return timeout_;
}

void TransactionOwner::begin() {
  if (needs_init_)
    throw TransactionFenced(coordinator_.subject() + " is no longer known to be this writer's");
  if (needs_new_epoch_) check_transaction_answer(ask_for_epoch(producer_id_, epoch_), coordinator_.subject());
  open_ = {};
}

void TransactionOwner::add_partitions(const std::string& topic, const std::set<int32_t>& partitions) {
  std::vector<int32_t> added;
  for (const int32_t number : partitions) {
    if (!open_.partitions.contains({topic, number})) added.push_back(number);
  }
  if (added.empty()) return;
  open_.is_known_to_server = true;
  const auto add = [&](int32_t coordinator) {
    ProducersAddRequest request{{.transactional_id = id(), .producer_id = producer_id_, .epoch = epoch_}};
    request.topics.push_back({topic, added});
    auto response = call(coordinator, std::move(request));
    std::vector<PartitionOutcome>& outcomes = sole(response.topics).partitions;
    // One partition's error keeps the others from being tried, and is the one to report.
    std::ranges::partition(outcomes, [](const PartitionOutcome& outcome) {
      return outcome.error != KafkaError::operation_not_attempted;
    });
    for (const PartitionOutcome& outcome : outcomes) {
      if (outcome.error == KafkaError::unknown_topic_or_partition && !cluster_.find_topic(topic))
        fail(ErrorCode::not_found, "the topic {} was deleted", topic);
      check_transaction_answer(outcome.error, fmt::format("{}", TopicPartition{topic, outcome.partition}));
    }
  };
  if (protocol_ == TransactionProtocol::v1) coordinator_.retrying(add);
  for (const int32_t number : added) open_.partitions.insert({topic, number});
}

ProducerFields TransactionOwner::number(const TopicPartition& id, int32_t records) {
  int32_t& next = sequences_[id];
  return {producer_id_, epoch_,
          std::exchange(next, static_cast<int32_t>((int64_t{next} + records) & INT32_MAX))};
}

void TransactionOwner::note_stored(const TopicPartition& id, Offset base_offset) {
  open_.has_content = true;
  if (base_offset >= Offset(0)) open_.last_batches[id] = base_offset;
}

void TransactionOwner::commit_offsets(RemoteGroup& group, const CommittingMember& member,
                                      const GroupOffsets& offsets) {
  if (offsets.empty()) return;
  open_.is_known_to_server = true;
  const std::string subject = "the group " + quote(group.name());
  if (protocol_ == TransactionProtocol::v1) {
    coordinator_.retrying([&](int32_t coordinator) {
      const AddOffsetsToTxnRequest request{id(), producer_id_, epoch_, group.name()};
      check_transaction_answer(call(coordinator, request).error, subject);
    });
  }
  TxnOffsetCommitRequest request{id(),   group.name(),      producer_id_,
                                 epoch_, member.generation, member.member_id};
  for (const auto& [partition, commit] : offsets) {
    add_partition(request.topics, partition.topic,
                  {partition.partition, commit.offset, commit.leader_epoch, commit.metadata});
  }
  group.retrying([&](int32_t coordinator) {
    for (const auto& topic : call_in_protocol(coordinator, request).topics) {
      for (const PartitionOutcome& outcome : topic.partitions) {
        // A topic that has been deleted needs no offsets.
        if (outcome.error == KafkaError::unknown_topic_or_partition && !cluster_.find_topic(topic.name))
          break;
        check_transaction_answer(outcome.error, subject);
        open_.has_content = true;
      }
    }
  });
}

/// One EndTxn. `answer` is set also if the call throws because of it.
void TransactionOwner::end(int32_t coordinator, bool commits, KafkaError& answer) {
  const auto response = call_in_protocol(coordinator, EndTxnRequest{id(), producer_id_, epoch_, commits});
  answer = response.error;
  check_transaction_answer(answer, coordinator_.subject());
  if (protocol_ == TransactionProtocol::v2) adopt(response.producer_id, response.epoch);
  open_ = {};
  may_lack_markers_ = true;
}

void TransactionOwner::commit() {
  if (!open_.has_content) {
    best_effort("the transaction holds nothing, so its outcome does not matter", [&] { abort(); });
    return;
  }
  int requests = 0;
  KafkaError answer = KafkaError::none;
  try {
    coordinator_.retrying([&](int32_t coordinator) {
      ++requests;
      end(coordinator, /*commits=*/true, answer);
    });
  } catch (const Error& error) {
    if (requests == 0 || rules_out_commit(answer, requests == 1)) throw;
    find_out_outcome(error);
  }
}

/// For a commit that the coordinator has neither confirmed nor ruled out. Returns only if it has committed.
void TransactionOwner::find_out_outcome(const Error& cause) {
  needs_init_ = true;
  const Transaction ended = std::exchange(open_, {});
  const std::optional<bool> committed = has_committed(cluster_, producer_id_, ended.last_batches);
  if (!committed)
    throw TransactionInDoubt(Error(ErrorCode::io, cause.what()).within("no answer to the commit"));
  if (!*committed) throw TransactionFenced(cause.what());
  may_lack_markers_ = true;
}

void TransactionOwner::abort() {
  if (!open_.is_known_to_server) return;
  open_ = {};
  needs_init_ = true;
  KafkaError answer = KafkaError::none;
  try {
    coordinator_.retrying([&](int32_t coordinator) { end(coordinator, /*commits=*/false, answer); });
  } catch (const TransactionFenced&) {
    // That is also the answer if no request has opened the transaction after all.
    if (answer != KafkaError::invalid_txn_state) throw;
  }
  needs_init_ = false;
  // Batches that were numbered and never stored would leave a gap in the sequence.
  needs_new_epoch_ = protocol_ == TransactionProtocol::v1 || answer != KafkaError::none;
}

void TransactionOwner::await_markers() {
  if (!std::exchange(may_lack_markers_, false)) return;
  coordinator_.retrying([&](int32_t coordinator) {
    auto response = cluster_.call(coordinator, DescribeTransactionsRequest{{id()}});
    const auto& found = sole(response.transactions);
    check_answer(found.error, coordinator_.subject());
    if (found.state.starts_with("Prepare"))
      throw RetriableError(coordinator_.subject() + ": some markers are not written yet");
  });
}

}  // namespace klog
