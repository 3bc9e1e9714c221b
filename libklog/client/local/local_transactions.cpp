#include "libklog/base/endian.h"
#include "libklog/base/escape.h"
#include "libklog/base/random.h"
#include "libklog/client/forwarding_sink.h"
#include "libklog/client/local/local_sink.h"
#include "libklog/client/remote/remote.h"
#include "libklog/client/transactions.h"
#include "libklog/group/committed_offsets.h"
#include "libklog/group/group_name.h"
#include "libklog/group/offset_store.h"
#include "libklog/storage/partition/slot_state.h"
#include "libklog/storage/topic/node_file.h"
#include "libklog/storage/transaction/dead_writers.h"
#include "libklog/storage/transaction/id_fence.h"
#include "libklog/storage/transaction/local_coordinator.h"

namespace klog {
namespace {

/// Adding partitions to a transaction costs a sync. So a topic of up to this many is added whole at once, and
/// a larger one once the transaction has written to so many.
constexpr size_t partitions_added_singly = 64;
constexpr Duration pause_for_dying_writer{2};

class LocalTransactions final : public Transactions {
 public:
  LocalTransactions(LogDirectory directory, TransactionOptions options)
      : directory_(std::move(directory)), options_(std::move(options)) {}

  ~LocalTransactions() override {
    // Without its coordinator the transaction is aborted all the same, so an exception on its way waits for
    // no marker, and none leaves the destructor.
    if (std::uncaught_exceptions() > 0) return;
    try {
      abort();
    } catch (...) {  // NOLINT(bugprone-empty-catch)
    }
  }

  std::unique_ptr<BatchSink> make_sink(const Target& target, const SinkOptions& options) override {
    if (!is_own(target)) {
      fail(ErrorCode::invalid_argument, "a transaction belongs to one log directory, and {} is not in {}",
           target.path, directory_.path());
    }
    const SinkOptions plain{
        .create = options.create, .new_topic = options.new_topic, .notify = options.notify};
    return std::make_unique<Sink>(*this, std::make_shared<LocalSink>(directory_.fs(), target, plain),
                                  target.partition.has_value());
  }

  void init(const std::string& id) override {
    if (open_) fail(ErrorCode::invalid_argument, "a transaction is still open");
    if (id.empty()) fail(ErrorCode::invalid_argument, "a transactional id cannot be empty");
    if (id.starts_with(unique_id_prefix)) return;
    if (!claim_) claim_ = WriteClaim::creating(directory_.fs(), directory_.path());
    fences_ = IdFence::prepare_directory(directory_, options_.notify);
    IdFence fence(directory_.fs(), fences_, id, options_.interrupt, options_.notify);
    await_end_of(fence.read().producer_id);
    if (!has_looked_for_dead_) {
      finish_those_of_a_power_cut();
      best_effort("the next writer tries again", [&] { IdFence::remove_expired(directory_.fs(), fences_); });
    }
    const uint64_t owner = load_big_endian<uint64_t>(random_bytes(sizeof(uint64_t)).data()) | 1;
    fence.write({.owner = owner});
    owners_[id] = owner;
  }

  void begin(const std::string& id) override {
    if (open_) fail(ErrorCode::invalid_argument, "a transaction is still open");
    const auto owner = owners_.find(id);
    if (owner == owners_.end() && !id.starts_with(unique_id_prefix))
      fail(ErrorCode::invalid_argument, "the transactional id {} has not been initialized", quote(id));
    if (!claim_) claim_ = WriteClaim::creating(directory_.fs(), directory_.path());
    if (!coordinator_) {
      sequences_.clear();
      refuse_on_cluster_node(directory_);
      coordinator_.emplace(directory_, *claim_, options_.notify);
    }
    Open open;
    if (owner != owners_.end()) {
      open.owner = owner->second;
      open.fence =
          std::make_unique<IdFence>(directory_.fs(), fences_, id, options_.interrupt, options_.notify);
      const IdFence::Holder holder = open.fence->read();
      if (holder.owner == 0)
        throw TransactionFenced(fmt::format("the transactional id {} has expired", quote(id)));
      if (holder.owner != open.owner)
        throw TransactionFenced(
            fmt::format("another writer has taken over the transactional id {}", quote(id)));
      await_end_of(holder.producer_id);
      open.fence->write({open.owner, coordinator_->producer_id()});
    }
    open_ = std::move(open);
  }

  void commit_offsets(const CommittingMember& member, const GroupOffsets& offsets) override {
    check_is_open();
    check_group_name(member.group);
    if (offsets.empty()) return;
    OffsetStore& store =
        stores_.try_emplace(member.group, directory_, member.group, options_.notify).first->second;
    GroupOffsets bound = offsets;
    OffsetRules rules(directory_);
    for (auto& [id, commit] : bound) {
      if (commit.topic_id.empty()) commit.topic_id = rules.topic_id(id.topic);
    }
    const TopicPartition& home = store.home().id();
    writing([&] {
      if (!coordinator_->has_partition(home)) add_partitions({home});
      open_->written.try_emplace(home, Participant{.store = &store});
      store.commit(bound, coordinator_->producer_id());
    });
  }

  void commit() override {
    check_is_open();
    if (open_->written.empty()) return close();
    std::set<TopicPartition> written;
    writing([&] {
      for (const auto& sink : open_->sinks) sink->settle();
      for (const auto& [id, participant] : open_->written) {
        if (participant.store != nullptr) participant.store->sync();
        written.insert(id);
      }
      coordinator_->decide_commit(written);
    });
    if (const auto error = error_from([&] { coordinator_->sync_decision(); })) {
      give_up();
      throw TransactionInDoubt(*error);
    }
    usual_partitions_ =
        written.size() <= partitions_added_singly ? std::move(written) : std::set<TopicPartition>();
    const bool is_complete = run_or_report(
        options_.notify, "the transaction has committed, and the next writer adds its markers", [&] {
          write_commit_markers();
          coordinator_->complete();
        });
    is_complete ? close() : give_up();
  }

  void abort() override {
    if (!open_) return;
    if (!coordinator_->has_open_transaction()) return close();
    best_effort("a transaction whose writer has let go counts as aborted", [&] { coordinator_->abort(); });
    give_up();
  }

 private:
  /// What writes to a partition of the open transaction: one of the two.
  struct Participant {
    std::shared_ptr<LocalSink> sink = {};
    OffsetStore* store = nullptr;
  };

  struct Open {
    std::unique_ptr<IdFence> fence;  ///< Null for a unique id.
    uint64_t owner = 0;
    std::map<TopicPartition, Participant> written;
    std::set<std::shared_ptr<LocalSink>> sinks;  ///< Two may write to one partition.
    bool has_failed = false;
  };

  /// The transaction shares the LocalSink, since it needs its files even if the caller has dropped this sink.
  class Sink final : public ForwardingSink {
   public:
    Sink(LocalTransactions& transactions, std::shared_ptr<LocalSink> sink, bool is_one_partition)
        : transactions_(transactions), sink_(std::move(sink)), is_one_partition_(is_one_partition) {}
    ~Sink() override { sink_->on_acknowledged({}); }

    void on_acknowledged(Acknowledge acknowledge) override { sink_->on_acknowledged(std::move(acknowledge)); }
    void write(int32_t partition, std::span<char> batch) override {
      transactions_.write(sink_, is_one_partition_, partition, {&batch, 1},
                          [&] { sink_->write(partition, batch); });
    }
    void write_all(int32_t partition, std::span<const std::span<char>> batches) override {
      transactions_.write(sink_, is_one_partition_, partition, batches,
                          [&] { sink_->write_all(partition, batches); });
    }
    void settle() override {
      transactions_.writing([&] { sink_->settle(); });
    }
    int64_t stored() const override { return sink_->stored(); }

   private:
    BatchSink& behind() const override { return *sink_; }

    LocalTransactions& transactions_;
    std::shared_ptr<LocalSink> sink_;
    bool is_one_partition_;
  };

  /// The directory may not exist yet.
  bool is_own(const Target& target) const {
    FileSystem& fs = directory_.fs();
    return !target.cluster && (fs.real_path(target.log_directory) == fs.real_path(directory_.path()) ||
                               target.lies_beside(fs, parse_as_directory(directory_.path().native())));
  }

  void check_is_open() const {
    if (!open_) fail(ErrorCode::invalid_argument, "no transaction is open");
    if (open_->has_failed) fail(ErrorCode::io, "a write of the transaction has failed, so it can only abort");
  }

  /// Runs a step without which the open transaction would lack something.
  void writing(const std::function<void()>& step) {
    if (!open_) return step();
    const bool had_failed = std::exchange(open_->has_failed, true);
    try {
      step();
    } catch (const Error& error) {
      if (error.code() == ErrorCode::condition_failed) throw TransactionFenced(error.what());
      throw;
    }
    open_->has_failed = had_failed;
  }

  /// Makes the batches a part of the open transaction, and has `store` append them.
  void write(const std::shared_ptr<LocalSink>& sink, bool is_one_partition, int32_t partition,
             std::span<const std::span<char>> batches, const std::function<void()>& store) {
    check_is_open();
    writing([&] {
      const Topic& topic = sink->topic();
      const TopicPartition id{topic.name, partition};
      if (!coordinator_->has_partition(id)) {
        std::set<TopicPartition> added{id};
        if (!is_one_partition && (topic.partitions.size() <= partitions_added_singly ||
                                  open_->written.size() >= partitions_added_singly)) {
          for (const int32_t number : topic.partitions) added.insert({topic.name, number});
        }
        add_partitions(std::move(added));
      }
      open_->written.try_emplace(id, Participant{.sink = sink});
      open_->sinks.insert(sink);
      int32_t& sequence = sequences_[id];
      for (const std::span<char> batch : batches) {
        make_transactional(batch, {.id = coordinator_->producer_id(), .epoch = 0, .base_sequence = sequence});
        const int64_t count = BatchEditor(batch).view().record_count().value_or(0);
        sequence = static_cast<int32_t>((sequence + count) & INT32_MAX);
      }
      store();
    });
  }

  /// The partitions of the last transaction go along, since this one is likely to need them too.
  void add_partitions(std::set<TopicPartition> partitions) {
    partitions.insert(usual_partitions_.begin(), usual_partitions_.end());
    coordinator_->add_partitions(partitions);
  }

  /// All markers are written before any is synced, so that readers wait for no sync.
  void write_commit_markers() {
    const TransactionMarker marker = coordinator_->commit_marker();
    for (const auto& [id, participant] : open_->written) {
      participant.sink ? participant.sink->append_marker(id.partition, marker)
                       : participant.store->append_marker(marker);
    }
    for (const auto& [id, participant] : open_->written)
      participant.sink ? participant.sink->sync(id.partition) : participant.store->sync();
  }

  /// Waits for the markers of a transaction whose writer has let go of its id without ending it. The kernel
  /// drops the locks of a killed process one by one, so its slot may still be held for a moment.
  void await_end_of(int64_t producer_id) {
    if (!is_local_producer(producer_id)) return;
    const WriterSlot slot = slot_of_producer(producer_id);
    const auto locks = open_slot_locks(directory_);
    while (true) {
      if (const auto ownership = FileLock::try_take(*locks, slot, LockMode::exclusive))
        return finish_slot(directory_, *claim_, slot, options_.notify);
      const auto latest = read_slot_state(directory_, slot);
      if (!latest || latest->state.producer_id != producer_id || !latest->is_unfinished()) return;
      pause_for_other_process();
    }
  }

  /// After a power cut, an id's fence may have forgotten its open transaction. So a commit of any dead writer
  /// may be this id's, and the caller may count on its markers.
  void finish_those_of_a_power_cut() {
    UnfinishedTransactions left;
    while ((left = finish_dead_transactions(directory_, options_.notify)).is_postponed)
      pause_for_other_process();
    if (left.failure && may_lack_commit_markers(directory_)) throw Error(*left.failure);
    has_looked_for_dead_ = true;
  }

  void pause_for_other_process() const {
    if (wait_readable(-1, {deadline_after(pause_for_dying_writer), options_.interrupt}) ==
        WaitResult::interrupted)
      fail(ErrorCode::busy, "another process is still ending a transaction in {}", directory_.path());
  }

  /// Ends a transaction that is complete, and keeps the coordinator for the next.
  void close() {
    const bool is_cleared =
        !open_->fence || best_effort("the id's next owner finds the transaction complete",
                                     [&] { open_->fence->write({.owner = open_->owner}); });
    if (!is_cleared) coordinator_.reset();
    open_.reset();
  }

  /// Leaves the open transaction as a killed writer would. The next one takes a new producer id.
  void give_up() {
    coordinator_.reset();
    open_.reset();
  }

  const LogDirectory directory_;
  const TransactionOptions options_;
  std::optional<WriteClaim> claim_;
  Path fences_;
  bool has_looked_for_dead_ = false;
  std::map<std::string, uint64_t> owners_;     ///< By transactional id, the number in its fence.
  std::map<std::string, OffsetStore> stores_;  ///< By group.
  std::optional<LocalCoordinator> coordinator_;
  std::map<TopicPartition, int32_t> sequences_;
  std::set<TopicPartition> usual_partitions_;
  std::optional<Open> open_;
};

}  // namespace

std::unique_ptr<Transactions> make_transactions(FileSystem& fs, const Target& target,
                                                const TransactionOptions& options) {
  if (target.cluster) return make_remote_transactions(target, options);
  return std::make_unique<LocalTransactions>(LogDirectory(fs, target.log_directory), options);
}

}  // namespace klog
