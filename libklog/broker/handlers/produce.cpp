#include <list>

#include "libklog/broker/handlers/confirmed_append.h"
#include "libklog/broker/handlers/data_path.h"
#include "libklog/broker/handlers/pending_reply.h"
#include "libklog/broker/handlers/permitted_topics.h"
#include "libklog/replication/partition/batch_admission.h"
#include "libklog/storage/topic/partition_directories.h"

namespace klog {
namespace {

using enum KafkaError;

/// Keeps the bytes of a request's batches until each is in its log or has been refused.
struct ProducedBatches {
  ProducedBatches(std::shared_ptr<Exchange> its_exchange, bool is_pipelined)
      : exchange(std::move(its_exchange)), lets_next_begin(is_pipelined) {}
  ProducedBatches(const ProducedBatches&) = delete;
  ProducedBatches& operator=(const ProducedBatches&) = delete;
  /// The batches have their places now, so the connection's next request can share their sync.
  ~ProducedBatches() {
    if (lets_next_begin) exchange->let_next_begin();
  }

  std::shared_ptr<Exchange> exchange;
  bool lets_next_begin;
  std::list<ByteBuffer> recompressed;
};

/// One request, on the way to its partitions.
class ProduceCall {
 public:
  using Answer = std::shared_ptr<ProduceResponse::Partition>;

  ProduceCall(DataPath& path, MetadataStore& store, TransactionMembership& membership,
              const Call<ProduceRequest>& call)
      : path_(path),
        store_(store),
        membership_(membership),
        leaders_(path, call.is_by_id()),
        permits_(call.is_by_id() ? call.permits : std::nullopt),
        version_(call.version()),
        acks_(call.request.acks),
        transactional_id_(call.request.transactional_id),
        timeout_ms_(call.request.timeout_ms),
        deadline_(acks_ == 0 ? no_deadline : deadline_of(call.request.timeout_ms)),
        batches_(std::make_shared<ProducedBatches>(call.exchange, acks_ == -1)) {}

  void produce(const std::string& topic, const ProduceRequest::Partition& sent, const Answer& answer) {
    check(leaders_.name_of(topic));
    const auto partition = leaders_.leader(topic, sent.partition);
    const std::span<char> batch = admit(leaders_.topic(topic)->settings, sent.records.bytes, *answer);
    const int64_t records = BatchEditor(batch).view().record_count().value_or(0);
    AppendRequest request{
        .batch = batch,
        .batch_owner = batches_,
        .acks = acks_ == -1 ? Acks::all : Acks::leader,
        .deadline = deadline_,
        .done = answering(answer, partition),
        .written = [&meter = path_.meter, &id = partition->id(), bytes = std::ssize(batch),
                    records](const Appended&) { meter.note_stored(id.topic, bytes, records); },
        .expects_more = batches_->exchange->expects_more()};
    if (!BatchEditor(batch).view().is_transactional()) return partition->append(std::move(request));
    // Kafka's code: without the id, nobody has checked that the client may use it.
    if (!transactional_id_)
      refuse(transactional_id_authorization_failed, "a transactional batch needs a transactional id");
    append_when_confirmed(
        membership_, path_.log,
        {partition, std::move(request), *transactional_id_, version_, deadline_of(timeout_ms_)});
  }

 private:
  void check(const std::string& topic) {
    // Whoever has only the id does not learn the name here.
    if (!writable_.contains(topic)) refuse(topic_authorization_failed, "not allowed to write to this topic");
    // They are advertised only because librdkafka does not compress for a broker without them.
    if (version_ < 3) refuse(unsupported_version, "Produce before version 3 carries the old message formats");
    if (acks_ < -1 || acks_ > 1) refuse(invalid_required_acks, "acks must be 0, 1 or -1");
    if (is_coordinator_topic(topic)) refuse(invalid_topic, "only the broker writes to {}", topic);
  }

  std::span<char> admit(const TopicSettings& settings, Bytes records, ProduceResponse::Partition& answer) {
    // The batch gets its offsets in place, in the request's own buffer.
    const std::span<char> sent(const_cast<char*>(records.data()), records.size());
    const auto max_inflated =
        static_cast<size_t>(std::max(path_.limits.max_request_bytes, settings.max_message_bytes));
    ByteBuffer scratch;
    try {
      const std::span<char> batch = admit_batch(
          sent, {settings, wall_clock(), std::min(max_inflated, max_batch_bytes), version_ >= 7}, scratch);
      return scratch.empty() ? batch : batches_->recompressed.emplace_back(std::move(scratch)).span();
    } catch (const RefusedRecords& refused) {
      answer.record_errors = refused.records();
      throw;
    }
  }

  /// A leader that has been replaced unawares lacks what its successor has stored. Told of a gap in its
  /// sequence, a producer would give up, or send again under a new id what may be stored already. Told that
  /// its last transaction is still open, it would give up the present one.
  std::function<void(const Outcome&, const Appended&)> answering(
      const Answer& answer, const std::shared_ptr<Partition>& partition) {
    return [&path = path_, &store = store_, answer, led = std::weak_ptr(partition)](const Outcome& outcome,
                                                                                    const Appended& stored) {
      *answer = {answer->partition,  outcome.error,    stored.base_offset,
                 stored.append_time, stored.log_start, {},
                 outcome.message};
      if (outcome.error != out_of_order_sequence_number && outcome.error != invalid_txn_state) return;
      store.confirm_leadership([&path, answer, refuser = led.lock()](bool is_confirmed) {
        const Outcome leading = attempt(path.log, [&] {
          const TopicPartition& id = refuser->id();
          if (!is_confirmed || LeaderFinder(path).leader(id.topic, id.partition) != refuser)
            refuse(not_leader_or_follower, "this broker may no longer lead {}", id);
        });
        if (leading.error != none) leading.write_to(*answer);
      });
    };
  }

  DataPath& path_;
  MetadataStore& store_;
  TransactionMembership& membership_;
  LeaderFinder leaders_;
  std::optional<Permits> permits_;  ///< Topics that come by name have been authorized before.
  PermittedTopics writable_{permits_, AccessOperation::write};
  int16_t version_;
  int16_t acks_;
  std::optional<std::string> transactional_id_;
  int32_t timeout_ms_;
  Deadline deadline_;
  std::shared_ptr<ProducedBatches> batches_;
};

}  // namespace

void send_response(const Call<ProduceRequest>& call, ProduceResponse response) {
  if (call.request.acks != 0) return call.reply(std::move(response));
  call.amend(response);
  bool has_failure = false;
  for_each_error(response, [&](KafkaError) { has_failure = true; });
  if (!has_failure) call.exchange->reply({}, {});
}

void handle(DataPath& path, MetadataStore& store, TransactionMembership& membership,
            Call<ProduceRequest> call) {
  path.hints->add_to(call);
  ProduceCall produce(path, store, membership, call);
  answer_each_partition(std::move(call), path.log, std::bind_front(&ProduceCall::produce, &produce));
}

}  // namespace klog
