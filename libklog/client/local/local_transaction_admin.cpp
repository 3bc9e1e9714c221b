#include <algorithm>

#include "libklog/base/escape.h"
#include "libklog/client/local/local_target.h"
#include "libklog/client/remote/remote.h"
#include "libklog/client/transaction_admin.h"
#include "libklog/format/record_decoder.h"
#include "libklog/storage/partition/open_transactions.h"
#include "libklog/storage/partition/slot_state.h"
#include "libklog/storage/partition/writer_slots.h"
#include "libklog/storage/serve_lock.h"
#include "libklog/storage/topic/node_file.h"
#include "libklog/storage/transaction/dead_writers.h"
#include "libklog/storage/transaction/transaction_log.h"

namespace klog {
namespace {

using StatesById = std::map<std::string, TransactionState>;

/// Adds the transactions that one partition of __transaction_state holds as unfinished.
void add_unfinished_states(const PartitionDirectory& partition, StatesById& states) {
  PartitionReader reader(partition);
  RecordDecoder decoder;
  while (const auto fetched = reader.next()) {
    if (fetched->batch.is_control()) continue;
    decoder.open(fetched->batch);
    for (Record record; decoder.next(record);) {
      const auto id = record.key ? decode_transaction_key(*record.key) : std::nullopt;
      if (!id) continue;
      states.erase(*id);
      if (!record.value) continue;
      TransactionState state = TransactionState::decode(*record.value);
      if (state.status == TransactionStatus::ongoing || state.is_prepared())
        states.emplace(*id, std::move(state));
    }
  }
}

[[noreturn]] void fail_ended_first(const TransactionDescription& transaction) {
  fail(ErrorCode::condition_failed, "the transaction {} has ended or committed meanwhile",
       quote(transaction.id));
}

/// Whether `state` is still that of the transaction, and allows an abort.
bool can_abort(const TransactionState& state, const TransactionDescription& transaction) {
  return state.producer_id == transaction.producer_id && state.start_time == transaction.began &&
         (state.status == TransactionStatus::ongoing || state.status == TransactionStatus::prepare_abort);
}

class LocalTransactionAdmin final : public TransactionAdmin {
 public:
  LocalTransactionAdmin(FileSystem& fs, const Target& target, Notify notify)
      : target_(fs, target), directory_(target_.directory()), notify_(std::move(notify)) {
    refuse_on_cluster_node(directory_);
  }

  /// A transaction is in its coordinator's state before it is in a partition, and longer. So one that is open
  /// in a partition before and after the states are read, and is not among them, hangs.
  std::vector<TransactionDescription> list(const Notify& unseen) override {
    std::vector<std::unique_ptr<Scanned>> scanned;
    for (const PartitionDirectory& partition : target_.partitions()) {
      run_or_report(unseen, fmt::format("{}", partition.id()), [&] {
        if (!may_hold_transactions(partition)) return;
        auto one = std::make_unique<Scanned>(partition);
        one->before = one->catch_up();
        scanned.push_back(std::move(one));
      });
    }
    bool knows_all_states = true;
    std::map<int64_t, TransactionDescription> owned = describe_states([&](const Notice& cause) {
      knows_all_states = false;
      unseen(cause);
    });

    std::vector<TransactionDescription> listed;
    for (const auto& one : scanned) {
      const TopicPartition& id = one->partition.id();
      run_or_report(unseen, fmt::format("{}", id), [&] {
        for (const OpenTransaction& open : one->catch_up()) {
          const OffsetRange held{open.first_offset, one->transactions.position()};
          if (const auto owner = owned.find(open.producer_id); owner != owned.end()) {
            owner->second.partitions[id] = held;
          } else if (std::ranges::find(one->before, open) != one->before.end()) {
            listed.push_back(describe_ownerless(*one, open, held, knows_all_states));
          }
        }
      });
    }
    for (auto& [producer_id, transaction] : owned) {
      // A writer on a path names partitions ahead, which it may never write to. And once a transaction is
      // decided, only the partitions that lack their markers matter.
      if (is_local_producer(producer_id) || transaction.state != TransactionDescription::State::ongoing)
        std::erase_if(transaction.partitions, [](const auto& entry) { return !entry.second; });
      const auto is_selected = [&](const auto& entry) { return target_.target().selects(entry.first); };
      if (std::ranges::any_of(transaction.partitions, is_selected)) listed.push_back(std::move(transaction));
    }
    return listed;
  }

  void abort(const TransactionDescription& transaction) override {
    const WriteClaim claim(directory_.fs(), directory_.path());
    if (transaction.id.empty()) return abort_hanging(transaction, claim);
    is_local_producer(transaction.producer_id) ? abort_of_writer(transaction, claim)
                                               : abort_of_server(transaction, claim);
  }

 private:
  struct Scanned {
    explicit Scanned(const PartitionDirectory& place) : partition(place), transactions(place) {}

    std::vector<OpenTransaction> catch_up() {
      transactions.catch_up();
      transactions.rest();
      return transactions.transactions().open();
    }

    PartitionDirectory partition;
    OpenTransactions transactions;
    std::vector<OpenTransaction> before;
  };

  /// By producer id.
  std::map<int64_t, TransactionDescription> describe_states(const Notify& unseen) const {
    using enum TransactionDescription::State;
    StatesById states;
    std::optional<WriterSlots> slots;
    run_or_report(unseen, "the owners of transactions are not known", [&] {
      const Topic topic = directory_.find_topic(transaction_state_topic).value_or(Topic());
      for (const int32_t number : topic.partitions)
        add_unfinished_states(directory_.partition({topic.name, number}), states);
      slots = WriterSlots::open_to_read(directory_);
    });
    std::map<int64_t, TransactionDescription> described;
    for (const auto& [id, state] : states) {
      TransactionDescription one{
          .id = id, .producer_id = state.producer_id, .epoch = state.epoch, .began = state.start_time};
      for (const TopicPartition& partition : state.partitions) one.partitions.try_emplace(partition);
      const bool is_local = is_local_producer(state.producer_id);
      if (is_local && slots) one.process = slots->live_writer(slot_of_producer(state.producer_id));
      if (state.is_prepared() || (is_local && !one.process))
        one.state = state.is_committed() ? committing : aborting;
      described.emplace(state.producer_id, std::move(one));
    }
    return described;
  }

  /// A copy's transaction has its coordinator at the source.
  static TransactionDescription describe_ownerless(const Scanned& scanned, const OpenTransaction& open,
                                                   OffsetRange held, bool knows_all_states) {
    const bool hangs = knows_all_states && scanned.partition.state().role == Role::leader;
    TransactionDescription one{.producer_id = open.producer_id, .epoch = open.epoch};
    if (hangs) one.state = TransactionDescription::State::hanging;
    if (const auto* producer = scanned.transactions.transactions().find(open.producer_id))
      one.began = producer->timestamp;
    one.partitions[scanned.partition.id()] = held;
    return one;
  }

  void abort_hanging(const TransactionDescription& transaction, const WriteClaim& claim) const {
    if (transaction.state != TransactionDescription::State::hanging) {
      fail(ErrorCode::condition_failed,
           "the transaction {} may have a coordinator elsewhere, so abort it there", transaction.producer_id);
    }
    for (const auto& [id, held] : transaction.partitions) {
      PartitionWriter writer(PartitionAccess(directory_.partition(id), claim, notify_),
                             directory_.settings_of(directory_.topic(id.topic)));
      {
        PartitionWriter::WriteGuard guard = writer.lock_for_write();
        const ProducerSnapshotEntry* producer = guard.transactions().find(transaction.producer_id);
        if (producer == nullptr || !held || producer->open_transaction != held->start) continue;
        guard.append_marker({.producer_id = transaction.producer_id, .epoch = producer->epoch});
      }
      writer.sync();
    }
  }

  /// A live writer meets the decision before it stores its own. It may write some more batches until then, so
  /// the transaction is complete only once that writer, or its successor, has looked at the partitions again.
  void abort_of_writer(const TransactionDescription& transaction, const WriteClaim& claim) const {
    const WriterSlot slot = slot_of_producer(transaction.producer_id);
    const auto read_state = [&] {
      const auto latest = read_slot_state(directory_, slot);
      if (!latest || !can_abort(latest->state, transaction)) fail_ended_first(transaction);
      return latest->state;
    };
    const auto locks = open_slot_locks(directory_);
    TransactionLog log(directory_, claim, transaction.id, notify_);
    if (const auto ownership = FileLock::try_take(*locks, slot, LockMode::exclusive))
      return log.finish(read_state());

    TransactionState decided;
    // The writer may add partitions until the write lock is held.
    for (bool is_stored = false; !is_stored;) {
      const TransactionState seen = decided = read_state();
      decided.status = TransactionStatus::prepare_abort;
      is_stored = unless_error(ErrorCode::busy, [&] {
        log.append(decided, [&] {
          if (read_state() != seen) fail(ErrorCode::busy, "the transaction has changed");
        });
      });
    }
    log.write_markers(decided);
  }

  /// As a coordinator does at a timeout, it raises the epoch, which fences the producer.
  void abort_of_server(const TransactionDescription& transaction, const WriteClaim& claim) const {
    std::optional<ServeLock> no_server;
    if (!unless_error(ErrorCode::busy,
                      [&] { no_server.emplace(directory_.fs(), directory_.path(), false); })) {
      fail(ErrorCode::busy, "the server on {} coordinates {}, so abort it by the server's URL",
           directory_.path(), quote(transaction.id));
    }
    StatesById states;
    add_unfinished_states(
        home_of_transaction(directory_, directory_.topic(transaction_state_topic), transaction.id), states);
    const auto found = states.find(transaction.id);
    if (found == states.end() || !can_abort(found->second, transaction)) fail_ended_first(transaction);
    TransactionState& state = found->second;
    TransactionLog log(directory_, claim, transaction.id, notify_);
    if (!state.is_prepared()) {
      state.status = TransactionStatus::prepare_abort;
      state.epoch = static_cast<int16_t>(std::min<int>(state.epoch + 1, INT16_MAX));
      // The producer's EndTxn of the older epoch must not pass for a retry.
      state.client_version = 0;
      log.append(state);
    }
    log.write_markers(state);  // The next server completes it, and so hands out any new producer id.
  }

  LocalTarget target_;
  LogDirectory directory_;
  Notify notify_;
};

}  // namespace

std::unique_ptr<TransactionAdmin> make_transaction_admin(FileSystem& fs, const Target& target,
                                                         const Notify& notify) {
  if (target.cluster) return make_remote_transaction_admin(target);
  return std::make_unique<LocalTransactionAdmin>(fs, target, notify);
}

}  // namespace klog
