#pragma once

#include <map>

#include "libklog/coordinator/transactions/transaction_limits.h"
#include "libklog/coordinator/transactions/transaction_rules.h"
#include "libklog/format/batch_builder.h"
#include "libklog/format/record_decoder.h"
#include "libklog/storage/partition/partition_reader.h"

namespace klog {

/// A header of a server's records, which Kafka ignores: StoredTransaction::retry_epoch in decimal.
constexpr std::string_view retry_epoch_header = "klog.retry.epoch";

void add_transaction_record(BatchBuilder& batch, const std::string& id, const StoredTransaction& state);

/// What the records of one partition of __transaction_state add up to, and which ids need the coordinator.
///
/// A lone server shares its directory. It lists the ids of writers on a path and those that Kafka has left,
/// but does not end or expire them unasked: the former have their locks, and the latter may have partitions
/// on other brokers. All other ids are *managed*.
class TransactionTable {
 public:
  using States = std::map<std::string, StoredTransaction, std::less<>>;
  /// The views point into the keys of states().
  using Ids = std::set<std::string_view>;
  using Schedule = std::set<std::pair<Timestamp, std::string_view>>;

  TransactionTable(const TransactionLimits& limits, bool manages_all)
      : limits_(limits), manages_all_(manages_all) {}

  /// Takes the batches in the order of the log. Throws if a record cannot be decoded.
  void add(const FetchedBatch& fetched);
  void clear();

  const States& states() const { return states_; }
  /// Null if the id is not known.
  const StoredTransaction* find(std::string_view id) const;
  /// Roughly the memory that the table takes.
  int64_t bytes() const { return bytes_; }

  // The managed ids, by their status.
  const Schedule& ongoing() const { return ongoing_; }  ///< With the time at which each times out.
  const Ids& prepared() const { return prepared_; }
  const Schedule& idle() const { return idle_; }  ///< With the time at which each expires.

 private:
  void add(const std::string& id, const Record& record);
  void remove(const std::string& id);
  Timestamp expiry_of(const States::value_type& entry) const;

  const TransactionLimits& limits_;
  const bool manages_all_;
  States states_;
  Schedule ongoing_;
  Ids prepared_;
  Schedule idle_;
  int64_t bytes_ = 0;
  RecordDecoder decoder_;
};

}  // namespace klog
