#include <list>

#include "libklog/broker/handlers/file_in_reply.h"
#include "libklog/broker/handlers/long_poll.h"
#include "libklog/broker/handlers/permitted_topics.h"
#include "libklog/broker/handlers/session_round.h"
#include "libklog/replication/partition/check_ahead.h"

namespace klog {
namespace {

constexpr int16_t first_with_zstd = 10;

/// What a session remembers of a partition.
struct ConsumedPartition {
  FetchRequest::Partition asked = {};
  // What the consumer has been told last. An error tells it -1, so the first answer after one is news.
  Offset high_watermark{-1};
  Offset log_start{-1};
};

using ConsumerRound = SessionRound<ConsumedPartition>;

/// One look at a fetch's partitions: without a session at all that it names, and with one at those that are
/// due.
class FetchPass {
 public:
  FetchPass(DataPath& path, const Call<FetchRequest>& call, PollState& poll,
            const std::shared_ptr<ConsumerRound>& round)
      : path_(path), call_(call), poll_(poll), round_(round.get()), leaders_(path, call.is_by_id()) {
    const std::shared_ptr<PartitionListener> listener = poll.listener();
    if (round) {
      for (const auto& entry : round->partitions().due(listener)) look_at(entry);
      return;
    }
    response.topics =
        answer_each(call.request.topics, [&](const std::string& topic, const FetchRequest::Partition& asked) {
          return answer(topic, asked, listener).partition;
        });
  }

  bool is_enough() const {
    const bool has_no_partitions =
        round_ != nullptr ? round_->partitions().size() == 0 : response.topics.empty();
    return !lacks_bounds_ &&
           (has_error_ || is_full_ || bytes_ >= call_.request.min_bytes || has_no_partitions) &&
           (bytes_ > 0 || has_error_ || !is_put_off_);
  }
  bool is_put_off() const { return is_put_off_; }

  void count_as_sent() {
    for (const Load& load : loads_) {
      if (load.batches.records > 0)
        path_.meter.note_fetched(load.topic, load.batches.size, load.batches.records);
    }
    if (round_ == nullptr) return;
    for (const auto& [entry, told] : told_) {
      entry->state.high_watermark = told.partition.high_watermark;
      entry->state.log_start = told.partition.log_start;
      if (told.has_records) round_->partitions().move_to_back(*entry);
      if (told.is_at_rest) round_->partitions().settle(*entry);
    }
    response.session_id = round_->finish();
  }

  /// It points into this pass.
  FetchResponse response;

 private:
  struct Load {
    std::string topic;
    Bookmarks::Run batches;
    FileSpan span = {};
  };

  struct Answer {
    FetchResponse::Partition partition;
    bool has_records = false;
    bool is_at_rest = false;  ///< The same request gets no records and no error until the partition changes.
  };

  /// As in Kafka, a change of the last stable offset alone is no news.
  void look_at(const ConsumerRound::Partitions::EntryPointer& entry) {
    const ConsumedPartition& known = entry->state;
    Answer found = answer(entry->id.topic, known.asked, entry);
    if (found.has_records || found.partition.error != KafkaError::none ||
        found.partition.high_watermark != known.high_watermark ||
        found.partition.log_start != known.log_start) {
      add_partition(response.topics, entry->id.topic, found.partition);
      told_.emplace_back(entry, std::move(found));
    } else if (found.is_at_rest) {
      round_->partitions().settle(*entry);
    }
  }

  Answer answer(const std::string& topic, const FetchRequest::Partition& asked,
                const std::shared_ptr<PartitionListener>& listener) {
    Answer found{{.partition = asked.partition}};
    if (call_.request.only_committed) found.partition.aborted.emplace();  // Their batches are left out here.
    const KafkaError error = attempt(path_.log, [&] { fetch(topic, asked, listener, found); }).error;
    if (error != KafkaError::none) found.partition.error = error;
    has_error_ = has_error_ || error != KafkaError::none;
    return found;
  }

  void fetch(const std::string& topic, const FetchRequest::Partition& asked,
             const std::shared_ptr<PartitionListener>& listener, Answer& found) {
    const std::string& name = leaders_.name_of(topic);
    if (!readable_.contains(name)) refuse(KafkaError::topic_authorization_failed, "not allowed to read");
    const int64_t room = max_bytes() - bytes_;
    // The first batch of a response goes whole, over any limit, or its consumer would be stuck.
    const ReadRequest request{.offset = asked.offset,
                              .max_bytes = std::min<int64_t>(asked.max_bytes, room),
                              .only_committed = call_.request.only_committed,
                              .needs_one = bytes_ == 0,
                              .takes_file = call_.peer().takes_splices && !path_.files_in_replies->is_spent(),
                              .takes_zstd = call_.version() >= first_with_zstd};
    const auto partition = leaders_.leader(topic, asked.partition, asked.current_leader_epoch);
    ReadResult result = read(*partition, request, listener);
    is_put_off_ = is_put_off_ || result.is_put_off;
    if (!result.extent) {
      lacks_bounds_ = true;
      // The client hears the error only if the fetch's time runs out.
      found.partition.error = KafkaError::kafka_storage_error;
      return;
    }
    const LogExtent& extent = *result.extent;
    found.partition.log_start = extent.start;
    found.partition.last_stable = extent.stable;
    found.partition.high_watermark = extent.high_watermark;
    found.has_records = result.batches.size > 0;
    found.is_at_rest = !result.is_put_off && !extent.is_damaged &&
                       asked.offset >= (request.only_committed ? extent.stable : extent.high_watermark);
    is_full_ = is_full_ || result.is_full;
    bytes_ += result.batches.size;
    if (result.is_full && result.batches.file) expect_next_read(partition, asked, result.batches.end);
    if (found.has_records)
      found.partition.records = records_of(loads_.emplace_back(Load{name, std::move(result.batches)}));
  }

  void expect_next_read(const std::shared_ptr<Partition>& partition, const FetchRequest::Partition& asked,
                        Offset offset) {
    if (!check_ahead_) check_ahead_ = std::make_shared<CheckAhead>(path_.queues.requests);
    check_ahead_->add(partition, {.offset = offset,
                                  .max_bytes = std::min<int64_t>(asked.max_bytes, max_bytes()),
                                  .only_committed = call_.request.only_committed});
  }

  int64_t max_bytes() const {
    return std::min<int64_t>(call_.request.max_bytes, path_.limits.max_fetch_bytes);
  }

  ReadResult read(Partition& partition, const ReadRequest& request,
                  const std::shared_ptr<PartitionListener>& listener) {
    try {
      return partition.read(request, listener);
    } catch (const ApiError& refusal) {
      if (refusal.error() == KafkaError::offset_out_of_range && request.offset > partition.uncommitted().end)
        poll_.require_confirmed_leadership();
      throw;
    }
  }

  Records records_of(Load& load) const {
    const Bookmarks::Run& run = load.batches;
    if (!run.file) return {run.bytes.view()};
    load.span = span_for_reply(run, path_.files_in_replies, check_ahead_);
    return {.span = &load.span};
  }

  DataPath& path_;
  const Call<FetchRequest>& call_;
  PollState& poll_;
  ConsumerRound* const round_;  ///< Null without a session.
  LeaderFinder leaders_;
  PermittedTopics readable_{call_.permits, AccessOperation::read};
  int64_t bytes_ = 0;
  bool is_full_ = false;
  bool has_error_ = false;
  bool is_put_off_ = false;
  bool lacks_bounds_ = false;
  std::shared_ptr<CheckAhead> check_ahead_;
  std::list<Load> loads_;
  std::vector<std::pair<ConsumerRound::Partitions::EntryPointer, Answer>> told_;
};

}  // namespace

void handle(DataPath& path, MetadataStore& store, Call<FetchRequest> call) {
  std::shared_ptr<ConsumerRound> round;
  const Outcome opening = attempt(path.log, [&] { round = ConsumerRound::begin(path.sessions, call); });
  if (opening.error != KafkaError::none) return call.reply({.error = opening.error});
  path.hints->add_to(call);
  const Duration wait(call.request.max_wait_ms);
  long_poll<FetchPass>(path, store, std::move(call), wait, std::move(round));
}

}  // namespace klog
