#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libklog/client/group_consumer.h"
#include "libklog/client/output/position_log.h"
#include "libklog/client/output/position_reader.h"
#include "libklog/client/output/staging_sink.h"
#include "libklog/format/position_record.h"

namespace klog {

enum class OutputGuarantee {
  exactly_once,
  at_least_once,  ///< The output is stored without a transaction, and the commit follows.
};

/// Thrown when a server has no transactions, or does not let this client use them.
class TransactionsRefused : public Error {
 public:
  explicit TransactionsRefused(const Error& cause) : Error(cause.code(), cause.what()) {}
};

/// Stores what a group's member has made of its records, together with the position that it has reached.
///
/// Each source partition has a transactional id, so its new owner fences the last one. Where a destination
/// shares the source's directory or cluster, the group's commit is part of the transaction. Elsewhere the
/// transaction holds a record of __klog_positions, and the group's commit follows it. Such a record counts
/// only while its token is the metadata of the group's commit, so whoever resets or deletes the commit
/// overrides it. For one thread.
class OutputCommitter {
 public:
  /// The batches that the records before `next` have given, and that no earlier step holds.
  struct Step {
    size_t destination;
    StagedBatches batches;
    Offset next;
    uint64_t fingerprint;  ///< Of the record at `next` - 1.
  };
  /// What has become of one partition's records since its last commit. All records before `next` are done.
  struct Progress {
    std::vector<Step> steps = {};  ///< In the order of their records.
    Offset next{0};
  };

  struct Options {
    std::string group;
    OutputGuarantee guarantee = OutputGuarantee::exactly_once;
    Notify notify = ignore_notice;
    int interrupt = -1;  ///< For the transactions and all sinks.
  };

  OutputCommitter(FileSystem& fs, Target source, Options options)
      : fs_(fs), source_(std::move(source)), options_(std::move(options)) {}

  /// Opens a topic or a partition for output, and returns its number for Step::destination.
  size_t add_destination(const Target& target, SinkOptions options);
  /// Makes the sink for a Producer whose batches are to become steps. `staged` and this object must outlive
  /// it.
  std::unique_ptr<BatchSink> staging_sink(size_t destination, StagedBatches& staged) {
    return make_staging_sink(*destinations_.at(destination).sink, staged, uses_transactions());
  }
  /// The value for GroupOptions::commits_in_transactions, once all destinations have been added.
  bool uses_transactions() const { return !places_.empty(); }

  /// Takes a partition over from its last owner, and returns the offset at which to go on: `from`, where the
  /// member would begin by itself, or a later one whose output is stored already. Returns nothing if the
  /// group has gone on without the member. Call it before working on any record of a partition that is new to
  /// the member.
  std::optional<Offset> claim(GroupConsumer& member, const TopicPartition& id, Offset from);

  /// Stores the steps durably, and commits. Returns the partitions that have been fenced: any number of their
  /// first steps may count, and another claim() tells which. A partition that has not moved needs no claim.
  std::vector<TopicPartition> commit(GroupConsumer& member, const std::map<TopicPartition, Progress>& all);

 private:
  /// A log directory or a cluster that takes output.
  struct Place {
    Target target;
    bool holds_source;
    std::unique_ptr<Transactions> transactions;
    // The first claim opens these two, unless the place holds the source.
    std::optional<PositionLog> positions = {};
    std::unique_ptr<PositionReader> stored = {};
  };
  struct Destination {
    Place* place;  ///< Null without transactions.
    std::unique_ptr<BatchSink> sink;
  };
  struct Claim {
    std::string token;
    Offset reached;
    int times_fenced = 0;  ///< Since the last commit.
  };

  Place& place_of(const Target& target);
  std::string transactional_id(const Place& place, GroupConsumer& member, const TopicPartition& id) const;
  std::vector<StoredPosition> fence(GroupConsumer& member, const TopicPartition& id);
  bool is_of_another_log(GroupConsumer& member, const TopicPartition& id,
                         const StoredPosition& position) const;
  bool store_in_transactions(GroupConsumer& member, const TopicPartition& id, const Progress& progress);
  void run_transaction(GroupConsumer& member, const TopicPartition& id, std::span<const Step> steps,
                       Offset next);
  void write(std::span<const Step> steps);

  FileSystem& fs_;
  Target source_;
  Options options_;
  std::list<Place> places_;
  std::vector<Destination> destinations_;
  std::map<TopicPartition, Claim> claims_;
};

}  // namespace klog
