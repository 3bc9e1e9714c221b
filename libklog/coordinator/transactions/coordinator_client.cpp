#include "libklog/coordinator/transactions/coordinator_client.h"

#include "libklog/protocol/messages/add_partitions_to_txn.h"
#include "libklog/replication/partition/delayed_operation.h"

namespace klog {
namespace {

/// The producer's connection waits meanwhile. After so long, the producer had better ask again.
constexpr Duration longest_confirmation{5000};
constexpr Duration first_confirmation_pause{10};
constexpr Duration longest_confirmation_pause{200};

bool is_worth_asking_again(KafkaError error) {
  using enum KafkaError;
  return error == not_coordinator || error == coordinator_not_available ||
         error == coordinator_load_in_progress || error == concurrent_transactions ||
         error == request_timed_out;
}

KafkaError only_error_in(const std::optional<AddPartitionsToTxnResponse>& response) {
  // A broker that does not take this one for a broker has yet to hear that it has joined.
  if (!response || response->error != KafkaError::none) return KafkaError::coordinator_not_available;
  for (const auto& transaction : response->transactions) {
    for (const auto& topic : transaction.topics) {
      if (!topic.partitions.empty()) return topic.partitions.front().error;
    }
  }
  return KafkaError::coordinator_not_available;
}

}  // namespace

void CoordinatorClient::confirm(TransactionWrite write, Deadline deadline, Reply<> done) {
  const Subject subject{std::move(write.transactional_id), write.producer_id, write.epoch,
                        write.adds_partition ? std::nullopt : std::optional(write.partition)};
  deadline = std::min(deadline, deadline_after(longest_confirmation));
  std::unique_lock guard(mutex_);
  const auto [entry, is_first] = waiting_.try_emplace(subject);
  entry->second.push_back({std::move(write.partition), deadline, std::move(done)});
  guard.unlock();
  if (is_first) ask_waiting(subject, first_confirmation_pause);
}

/// `pause` follows if the coordinator has no answer yet.
void CoordinatorClient::ask_waiting(const Subject& subject, Duration pause) {
  const auto asked = std::make_shared<Questions>();
  {
    const std::scoped_lock guard(mutex_);
    asked->swap(waiting_.at(subject));
  }
  std::set<TopicPartition> partitions;
  Deadline deadline = Deadline::min();
  for (const Question& question : *asked) {
    partitions.insert(question.partition);
    deadline = std::max(deadline, question.deadline);
  }
  // This broker's own coordinator does not answer while its disk hangs.
  const DelayedOperation::Done answer =
      DelayedOperation::start(requests_, {}, deadline, [this, subject, asked, pause](const Outcome& outcome) {
        take_answer(subject, std::move(*asked), outcome.error, pause);
      });
  ask(subject, std::move(partitions), deadline, [answer](KafkaError error) { answer({error}); });
}

void CoordinatorClient::ask(const Subject& subject, std::set<TopicPartition> partitions, Deadline deadline,
                            const Reply<>& done) {
  BrokerId self = no_broker;
  BrokerId coordinator = no_broker;
  attempt(log_, [&] {
    self = metadata_.roster()->self.id;
    coordinator = own_.leader_for(subject.transactional_id);
  });
  if (coordinator == no_broker) return done(KafkaError::coordinator_not_available);
  if (coordinator == self) {
    const TransactionCaller caller{
        subject.transactional_id, {subject.producer_id, subject.epoch}, TransactionProtocol::v2};
    return subject.verified ? own_.verify(caller, std::move(partitions), done)
                            : own_.add(caller, std::move(partitions), done);
  }
  AddPartitionsToTxnRequest::Transaction transaction{.transactional_id = subject.transactional_id,
                                                     .producer_id = subject.producer_id,
                                                     .epoch = subject.epoch,
                                                     .verify_only = subject.verified.has_value()};
  for (const TopicPartition& id : partitions) add_partition(transaction.topics, id.topic, id.partition);
  AddPartitionsToTxnRequest request;
  request.transactions.push_back(std::move(transaction));
  peers_.send(
      coordinator, PeerRequests::Lane::coordinators, std::move(request), deadline,
      [done](const std::optional<AddPartitionsToTxnResponse>& response) { done(only_error_in(response)); });
}

void CoordinatorClient::take_answer(const Subject& subject, Questions asked, KafkaError error,
                                    Duration pause) {
  const bool may_pass = is_worth_asking_again(error);
  const Deadline next = deadline_after(pause);
  Questions answered;
  std::unique_lock guard(mutex_);
  Questions& waiting = waiting_.at(subject);
  for (Question& question : asked)
    (may_pass && next < question.deadline ? waiting : answered).push_back(std::move(question));
  if (waiting.empty()) {
    waiting_.erase(subject);
  } else if (may_pass) {
    requests_.run_at(next, [this, subject, pause] {
      ask_waiting(subject, std::min(2 * pause, longest_confirmation_pause));
    });
  } else {
    requests_.run([this, subject] { ask_waiting(subject, first_confirmation_pause); });
  }
  guard.unlock();
  if (may_pass && error != KafkaError::concurrent_transactions) error = KafkaError::coordinator_not_available;
  for (const Question& question : answered)
    run_or_report(log_, "cannot answer a client", [&] { question.done(error); });
}

}  // namespace klog
