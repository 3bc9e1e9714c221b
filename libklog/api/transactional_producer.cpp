#include "klog/transactional_producer.h"

#include <exception>

#include "libklog/api/boundary.h"
#include "libklog/client/producer.h"
#include "libklog/client/transactions.h"
#include "libklog/group/group_name.h"

namespace klog::v1 {

class TransactionalProducerState {
 public:
  TransactionalProducerState(Target directory, const TransactionOptions& options)
      : directory_(std::move(directory)),
        id_(options.id.empty() ? unique_transactional_id() : options.id),
        creates_(options.create),
        batching_{.partitioning = parse_partitioning(options.partitioner),
                  .compression = parse_compression(options.compression),
                  .linger = Duration::max(),
                  .notify = notify_of(options.connection)} {
    if (directory_.kind != Target::Kind::directory)
      fail(klog::ErrorCode::invalid_argument, "{} names a topic; give its directory or cluster",
           directory_.path);
    if (options.timeout <= Duration(0)) fail(klog::ErrorCode::invalid_argument, "a timeout must be above 0");
    transactions_ = make_transactions(real_file_system(), directory_,
                                      {.timeout = options.timeout, .notify = batching_.notify});
    transactions_->init(id_);
  }

  void send(std::string_view topic, std::optional<int32_t> partition, const Record& record) {
    rethrow_failure();
    klog::Producer& producer = with_public_errors([&] { return std::ref(producer_of(topic)); });
    unless_failed([&] {
      begin();
      if (unflushed_.insert(&producer).second) producer.tick();
    });
    headers_.clear();
    for (const Header& header : record.headers) headers_.add({header.key, header.value});
    const klog::Record stored{.timestamp = record.timestamp ? *record.timestamp : wall_clock(),
                              .key = record.key,
                              .value = record.value,
                              .headers = headers_.view()};
    try {
      with_public_errors([&] { partition ? producer.send_to(*partition, stored) : producer.send(stored); });
    } catch (...) {
      if (producer.has_failed_to_write()) failure_ = std::current_exception();
      throw;
    }
  }

  void mark_handled(std::string_view group, const Position& position) {
    rethrow_failure();
    with_public_errors([&] {
      check_group_name(group);
      check_topic_name(position.topic);
      if (position.partition < 0 || position.offset < 0 || position.offset == INT64_MAX)
        fail(klog::ErrorCode::invalid_argument, "no record has such a position");
    });
    offsets_[std::string(group)][{std::string(position.topic), position.partition}] = {
        {Offset(position.offset + 1)}};
  }

  void commit() {
    unless_failed([&] {
      if (!is_open_ && offsets_.empty()) return;
      begin();
      for (klog::Producer* producer : unflushed_) producer->flush();
      for (const auto& [group, offsets] : offsets_) transactions_->commit_offsets({group}, offsets);
      transactions_->commit();
      forget_transaction();
    });
  }

  void abort() {
    transactions_->abort();
    // A producer cannot drop the batches that it is building.
    std::erase_if(producers_, [&](auto& entry) { return unflushed_.contains(entry.second.get()); });
    forget_transaction();
    if (!is_fenced_) failure_ = nullptr;
  }

 private:
  klog::Producer& producer_of(std::string_view topic) {
    if (const auto found = producers_.find(topic); found != producers_.end()) return *found->second;
    check_topic_name(topic);
    Target target = directory_;
    target.kind = Target::Kind::topic;
    target.topic = topic;
    target.path /= topic;
    auto sink = transactions_->make_sink(target, {.create = creates_, .notify = batching_.notify});
    return *producers_.emplace(topic, std::make_unique<klog::Producer>(std::move(sink), batching_))
                .first->second;
  }

  void begin() {
    if (!is_open_) transactions_->begin(id_);
    is_open_ = true;
  }

  void forget_transaction() {
    is_open_ = false;
    unflushed_.clear();
    offsets_.clear();
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  /// Runs `action` and remembers its failure, since no commit() may vouch for a transaction that lacks a
  /// part.
  template <typename Action>
  void unless_failed(Action action) {
    rethrow_failure();
    try {
      with_public_errors([&] {
        try {
          action();
        } catch (const TransactionFenced&) {
          is_fenced_ = true;
          throw;
        } catch (const TransactionInDoubt&) {
          is_fenced_ = true;
          throw;
        }
      });
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  const Target directory_;
  const std::string id_;
  const bool creates_;
  const klog::ProducerOptions batching_;
  std::unique_ptr<Transactions> transactions_;
  std::map<std::string, std::unique_ptr<klog::Producer>, std::less<>> producers_;  ///< By topic.
  HeaderList headers_;

  bool is_open_ = false;
  std::set<klog::Producer*> unflushed_;          ///< Those that have records of the open transaction.
  std::map<std::string, GroupOffsets> offsets_;  ///< By group.
  std::exception_ptr failure_;
  bool is_fenced_ = false;  ///< Only a new init() could go on, and that would fence the id's next owner.
};

TransactionalProducer::TransactionalProducer(std::string_view directory, const TransactionOptions& options)
    : state_(with_public_errors([&] {
        return std::make_unique<TransactionalProducerState>(
            resolve_target(directory, options.connection, parse_as_log_directory), options);
      })) {}

TransactionalProducer::TransactionalProducer(TransactionalProducer&&) noexcept = default;
TransactionalProducer& TransactionalProducer::operator=(TransactionalProducer&&) noexcept = default;
TransactionalProducer::~TransactionalProducer() = default;

void TransactionalProducer::send(std::string_view topic, const Record& record) {
  state_->send(topic, std::nullopt, record);
}
void TransactionalProducer::send_to(std::string_view topic, int32_t partition, const Record& record) {
  state_->send(topic, partition, record);
}
void TransactionalProducer::mark_handled(std::string_view group, const Position& position) {
  state_->mark_handled(group, position);
}
void TransactionalProducer::commit() { state_->commit(); }
void TransactionalProducer::abort() { state_->abort(); }

}  // namespace klog::v1
