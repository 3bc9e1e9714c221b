#pragma once

#include "libklog/broker/handlers/call.h"
#include "libklog/protocol/messages/add_offsets_to_txn.h"
#include "libklog/protocol/messages/add_partitions_to_txn.h"
#include "libklog/protocol/messages/describe_transactions.h"
#include "libklog/protocol/messages/end_txn.h"
#include "libklog/protocol/messages/init_producer_id.h"
#include "libklog/protocol/messages/list_transactions.h"
#include "libklog/protocol/messages/transaction_peers.h"
#include "libklog/protocol/messages/txn_offset_commit.h"

// The requests about transactions. Each handler passes its request to a coordinator, and answers when the
// coordinator does. It closes the connection of a request that the coordinator finds delayed.

namespace klog {

class GroupCoordinator;
class MarkerWriter;
class MetadataCache;
class MetadataStore;
class TransactionCoordinator;
class TransactionMembership;

void handle(TransactionCoordinator& transactions, Call<InitProducerIdRequest> call);
void handle(TransactionCoordinator& transactions, MetadataCache& cache, const Notify& log,
            Call<AddPartitionsToTxnRequest> call);
/// It waits for the store if __consumer_offsets does not exist yet.
void handle(TransactionCoordinator& transactions, GroupCoordinator& groups, MetadataStore& store,
            const Notify& log, Call<AddOffsetsToTxnRequest> call);
void handle(GroupCoordinator& groups, TransactionMembership& membership, MetadataCache& cache,
            MetadataStore& store, Call<TxnOffsetCommitRequest> call);
void handle(TransactionCoordinator& transactions, Call<EndTxnRequest> call);

void handle(TransactionCoordinator& transactions, Call<DescribeTransactionsRequest> call);
void handle(TransactionCoordinator& transactions, Call<ListTransactionsRequest> call);

// The requests of other brokers.
void handle(MarkerWriter& markers, Call<WriteMarkersRequest> call);
void handle(TransactionCoordinator& transactions, Call<FindTransactionsRequest> call);

/// Clients that do not know producer_fenced yet get the error that it has replaced.
inline KafkaError with_fencing_since(int16_t first_version, int16_t version, KafkaError error) {
  const bool is_unknown = error == KafkaError::producer_fenced && version < first_version;
  return is_unknown ? KafkaError::invalid_producer_epoch : error;
}

}  // namespace klog
