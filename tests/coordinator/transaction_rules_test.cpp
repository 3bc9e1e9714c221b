#include "libklog/coordinator/transactions/transaction_rules.h"

#include <gtest/gtest.h>

namespace klog::test {
namespace {

/// One id, whose plans are carried out at once.
class TransactionRules : public testing::Test {
 protected:
  using enum KafkaError;
  using enum TransactionProtocol;
  using enum TransactionStatus;

  TransactionRules() { producer = init().producer; }

  TransactionPlan store(TransactionPlan plan) {
    if (plan.next) state = plan.next;
    return plan;
  }
  const StoredTransaction* stored() const { return state ? &*state : nullptr; }
  TransactionPlan init(ProducerEpoch known = {}) { return store(plan_init(stored(), known, 1000, now)); }
  TransactionPlan add(TransactionProtocol protocol, int32_t partition = 0) {
    return store(plan_add(stored(), producer, {{"t", partition}}, protocol, now));
  }
  TransactionPlan commit(TransactionProtocol protocol) {
    return store(plan_end(stored(), producer, /*commits=*/true, protocol, now));
  }
  TransactionPlan abort(TransactionProtocol protocol) {
    return store(plan_end(stored(), producer, /*commits=*/false, protocol, now));
  }
  KafkaError verify(int32_t partition) { return plan_verify(stored(), producer, {{"t", partition}}).error; }
  void write_markers() { state = after_markers(*state, now); }
  void time_out() {
    now += Duration(1000);
    state = after_timeout(*state, now);
  }
  void use_up_epochs() { producer.epoch = state->epoch = INT16_MAX - 1; }
  ProducerEpoch in_epoch(int16_t epoch) const { return {producer.id, epoch}; }

  std::optional<StoredTransaction> state;
  Timestamp now = from_epoch_ms(1'000'000);
  ProducerEpoch producer;
};

TEST_F(TransactionRules, EachNewProducerGetsTheNextEpochAndFencesTheLast) {
  EXPECT_EQ(producer.epoch, 0);
  EXPECT_TRUE(is_server_producer(producer.id));
  EXPECT_EQ(init().producer, in_epoch(1));
  EXPECT_EQ(add(v1).error, producer_fenced);
  EXPECT_EQ(abort(v2).error, producer_fenced);
  EXPECT_EQ(init(producer).error, producer_fenced);
  ++producer.id;
  EXPECT_EQ(add(v1).error, invalid_producer_id_mapping);
  state.reset();
  EXPECT_EQ(commit(v1).error, invalid_producer_id_mapping);
}

TEST_F(TransactionRules, ANewProducerAbortsTheOngoingTransactionAndWaitsForItsMarkers) {
  add(v2);
  EXPECT_TRUE(init().must_repeat);
  EXPECT_EQ(state->status, prepare_abort);
  EXPECT_EQ(state->epoch, 1);
  EXPECT_TRUE(init().must_repeat);
  EXPECT_EQ(abort(v2).error, producer_fenced);
  write_markers();
  EXPECT_EQ(init(producer).error, producer_fenced);
  EXPECT_EQ(init().producer, in_epoch(2));
}

TEST_F(TransactionRules, ARepeatedInitGetsTheSameEpochUntilThatIsUsed) {
  const ProducerEpoch first = producer;
  producer = init(first).producer;
  EXPECT_EQ(init(first).producer, in_epoch(1));
  add(v1);
  EXPECT_EQ(init(first).error, producer_fenced);
  EXPECT_EQ(state->status, ongoing);
}

TEST_F(TransactionRules, OnlyTheOngoingTransactionsPartitionsAreVerified) {
  EXPECT_EQ(verify(0), transaction_abortable);
  add(v1);
  EXPECT_FALSE(add(v1).next);
  EXPECT_EQ(verify(0), none);
  EXPECT_EQ(verify(1), transaction_abortable);
  commit(v1);
  EXPECT_EQ(verify(0), transaction_abortable);
  EXPECT_TRUE(add(v1, 1).must_repeat);
  write_markers();
  add(v1, 1);
  EXPECT_EQ(verify(0), transaction_abortable);
}

TEST_F(TransactionRules, TheOlderProtocolRepeatsAnEndOnlyWithTheSameOutcome) {
  EXPECT_EQ(commit(v1).error, invalid_txn_state);
  EXPECT_EQ(abort(v1).error, invalid_txn_state);
  add(v1);
  EXPECT_EQ(commit(v1).producer, producer);
  for (int round = 0; round < 2; ++round, write_markers()) {
    EXPECT_EQ(commit(v1).error, none);
    EXPECT_EQ(abort(v1).error, invalid_txn_state);
  }
}

TEST_F(TransactionRules, TheNewerProtocolRaisesTheEpochSoThatALateRequestMissesTheNextTransaction) {
  const ProducerEpoch first = producer;
  add(v2);
  for (int round = 0; round < 2; ++round, write_markers()) {
    EXPECT_EQ(commit(v2).producer, in_epoch(1));
    EXPECT_EQ(commit(v1).error, none);
    EXPECT_EQ(abort(v2).error, invalid_txn_state);
    EXPECT_EQ(add(v2).error, producer_fenced);
  }
  producer = in_epoch(1);
  EXPECT_EQ(commit(v2).error, invalid_txn_state);
  EXPECT_EQ(commit(v1).error, invalid_txn_state);
  add(v2);
  producer = first;
  EXPECT_EQ(commit(v2).error, producer_fenced);
  EXPECT_EQ(state->status, ongoing);
}

TEST_F(TransactionRules, AnAbortWithoutPartitionsRaisesTheEpochToo) {
  EXPECT_EQ(abort(v2).producer, in_epoch(1));
  EXPECT_EQ(state->status, complete_abort);
  EXPECT_EQ(abort(v2).producer, in_epoch(1));
}

TEST_F(TransactionRules, AProducerWhoseTransactionHasTimedOutCannotCommitButMayGoOn) {
  for (const TransactionProtocol protocol : {v1, v2}) {
    add(protocol);
    time_out();
    EXPECT_EQ(commit(protocol).error, producer_fenced);
    write_markers();
    EXPECT_EQ(add(protocol).error, producer_fenced);
    const TransactionPlan recovery = protocol == v1 ? init(producer) : abort(v2);
    EXPECT_EQ(recovery.producer, in_epoch(static_cast<int16_t>(producer.epoch + 1)));
    producer = recovery.producer;
  }
}

TEST_F(TransactionRules, TheLastEpochsTransactionHandsOverToANewProducerId) {
  use_up_epochs();
  add(v2);
  const ProducerEpoch next = commit(v2).producer;
  EXPECT_NE(next.id, producer.id);
  EXPECT_EQ(next.epoch, 0);
  EXPECT_EQ((ProducerEpoch{state->producer_id, state->epoch}), in_epoch(INT16_MAX));  // The markers'.
  EXPECT_TRUE(plan_add(stored(), next, {{"t", 0}}, v2, now).must_repeat);
  EXPECT_EQ(commit(v2).producer, next);
  write_markers();
  EXPECT_EQ(commit(v2).producer, next);
  producer = next;
  EXPECT_TRUE(add(v2).next);
}

TEST_F(TransactionRules, InitReplacesAProducerIdWhoseEpochsHaveRunOut) {
  for (const bool is_ongoing : {false, true}) {
    use_up_epochs();
    if (is_ongoing) {
      add(v1);
      EXPECT_TRUE(init(producer).must_repeat);
      write_markers();
      EXPECT_EQ(plan_add(stored(), in_epoch(INT16_MAX), {}, v1, now).error, producer_fenced);
    }
    const ProducerEpoch next = init(producer).producer;
    EXPECT_NE(next.id, producer.id);
    EXPECT_EQ(next.epoch, 0);
    EXPECT_EQ(init(producer).producer, next);
    producer = next;
  }
}

}  // namespace
}  // namespace klog::test
