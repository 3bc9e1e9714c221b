#include <list>
#include <set>

#include "libklog/broker/handlers/file_in_reply.h"
#include "libklog/broker/handlers/long_poll.h"
#include "libklog/broker/handlers/permitted_topics.h"
#include "libklog/broker/handlers/session_round.h"
#include "libklog/replication/fetcher/wire_news.h"

namespace klog {
namespace {

/// What a session remembers of a partition.
struct ReplicatedPartition {
  std::optional<ReplicaFetchRequest::Partition> asked = {};    ///< Nothing once it has been answered.
  std::optional<ReplicaFetchRequest::Partition> counted = {};  ///< What the partition has heard last.
};

using ReplicaRound = SessionRound<ReplicatedPartition>;

/// What lasts through all looks of one request in a session.
struct ReplicaSessionUse {
  std::shared_ptr<ReplicaRound> round;
  std::shared_ptr<FollowerSession> follower = {};  ///< Null for a copy.
  std::set<TopicPartition> changed = {};
  bool is_interrupted = false;
};

void stop_waiting(DataPath& path, const TopicPartition& id, BrokerId follower, const ReplicaSessionUse& use) {
  if (!use.follower) return;
  if (const auto partition = path.table.find(id)) partition->stop_waiting(follower, *use.follower);
}

/// One look at a fetch's partitions: without a session at all that it names, and with one at those that are
/// due.
class ReplicaPass {
 public:
  ReplicaPass(DataPath& path, const Call<ReplicaFetchRequest>& call, PollState& poll,
              const std::shared_ptr<ReplicaSessionUse>& session)
      : path_(path),
        call_(call),
        poll_(poll),
        session_(session.get()),
        leaders_(path),
        room_(std::min<int64_t>(call.request.max_bytes, path.limits.max_fetch_bytes)) {
    const std::shared_ptr<PartitionListener> listener = poll.listener();
    if (session) {
      if (session->follower && session->follower->take_interruption(listener)) session->is_interrupted = true;
      for (const auto& entry : partitions().due(listener)) look_at(entry);
      return;
    }
    for (const auto& [topic, all_asked] : call.request.topics) {
      for (const ReplicaFetchRequest::Partition& asked : all_asked) {
        const Found found = look(topic, asked, listener);
        if (found.answer) add_partition(response.topics, topic, *found.answer);
      }
    }
  }

  bool is_enough() const {
    return !response.topics.empty() || (session_ != nullptr && session_->is_interrupted);
  }
  bool is_put_off() const { return is_put_off_; }

  void count_as_sent() {
    for (const auto& [name, answers] : response.topics) {
      for (const ReplicaFetchResponse::Partition& answer : answers) {
        const Records& records = answer.records;
        const int64_t bytes = records.span != nullptr ? records.span->size : std::ssize(records.bytes);
        if (bytes > 0) path_.meter.note_replicated(name, bytes);
      }
    }
    response.metadata_stamp = *path_.metadata_stamp;
    if (session_ == nullptr) return;
    if (session_->follower) session_->follower->note_heard();
    for (const auto& entry : answered_) {
      entry->state = {};
      partitions().move_to_back(*entry);
      partitions().settle(*entry);
      session_->changed.erase(entry->id);
      stop_waiting(path_, entry->id, call_.request.replica_id, *session_);
    }
    for (const TopicPartition& id : session_->changed)
      add_partition(response.changed, id.topic, id.partition);
    response.session_id = session_->round->finish();
    if (session_->follower) session_->follower->set_id(response.session_id);
  }

  /// It points into this pass.
  ReplicaFetchResponse response;

 private:
  struct Found {
    std::optional<ReplicaFetchResponse::Partition> answer = {};  ///< Nothing if there is no news.
    bool is_put_off = false;
  };

  ReplicaRound::Partitions& partitions() { return session_->round->partitions(); }

  /// Once the response is full, a partition stays due, and only its acknowledgement is taken.
  void look_at(const ReplicaRound::Partitions::EntryPointer& entry) {
    ReplicatedPartition& known = entry->state;
    if (!known.asked) return partitions().settle(*entry);
    const bool is_full = room_ <= 0;
    const bool has_acknowledgement =
        std::exchange(known.counted, known.asked) != known.asked && session_->follower;
    if (is_full && !has_acknowledgement) return;
    const Found found = look(entry->id.topic, *known.asked, entry);
    if (is_full) return;
    if (found.answer) {
      add_partition(response.topics, entry->id.topic, *found.answer);
      answered_.push_back(entry);
    } else if (!found.is_put_off) {
      partitions().settle(*entry);
      session_->changed.insert(entry->id);
    }
  }

  Found look(const std::string& topic, const ReplicaFetchRequest::Partition& asked,
             const std::shared_ptr<PartitionListener>& listener) {
    Found found;
    const KafkaError error = readable_.contains(topic)
                                 ? attempt(path_.log, [&] { found = fetch(topic, asked, listener); }).error
                                 : KafkaError::topic_authorization_failed;
    if (error != KafkaError::none) found.answer = {.partition = asked.partition, .error = error};
    if (found.answer && !is_news(asked, *found.answer)) found.answer.reset();
    is_put_off_ = is_put_off_ || found.is_put_off;
    return found;
  }

  Found fetch(const std::string& topic, const ReplicaFetchRequest::Partition& asked,
              const std::shared_ptr<PartitionListener>& listener) {
    if (asked.topic_id != Uuid() && asked.topic_id != Uuid::parse(leaders_.topic(topic)->topic.id))
      refuse(KafkaError::unknown_topic_id, "{} is another topic now", topic);
    const ReplicaReadRequest request{
        .follower = call_.request.replica_id,
        .leader_epoch = asked.current_leader_epoch,
        .position = position_of(asked),
        .synced = asked.synced,
        .known_log_start = asked.log_start,
        .known_high_watermark = asked.high_watermark,
        .max_bytes = std::clamp<int64_t>(room_, 0, std::max(asked.max_bytes, 0)),
        .takes_file = call_.peer().takes_splices && !path_.files_in_replies->is_spent(),
        .session = session_ != nullptr ? session_->follower : nullptr};
    ReplicaReadResult result = leaders_.leader(topic, asked.partition, asked.current_leader_epoch)
                                   ->read_for_replica(request, listener);
    if (!result.news) return {.is_put_off = result.is_put_off};
    // A follower has named this leader's epoch, which it has from the store. A copy may have it from this
    // broker.
    if (request.follower < 0 && (result.news->diverging || result.news->last_batch_differs))
      poll_.require_confirmed_leadership();
    const ReplicaNews& news = news_.emplace_back(std::move(*result.news));
    room_ -= news.size();
    ReplicaFetchResponse::Partition answer{.partition = asked.partition,
                                           .high_watermark = result.high_watermark};
    fill_in(answer, news);
    if (news.in_file.file)
      answer.records = {.span = &spans_.emplace_back(span_for_reply(news.in_file, path_.files_in_replies))};
    return {answer, result.is_put_off};
  }

  DataPath& path_;
  const Call<ReplicaFetchRequest>& call_;
  PollState& poll_;
  ReplicaSessionUse* const session_;  ///< Null without a session.
  LeaderFinder leaders_;
  PermittedTopics readable_{call_.permits, AccessOperation::read};
  int64_t room_;
  bool is_put_off_ = false;
  std::list<ReplicaNews> news_;
  std::list<FileSpan> spans_;
  std::vector<ReplicaRound::Partitions::EntryPointer> answered_;
};

/// Returns null if the request is to be served without a session. Throws the ApiError with which to refuse
/// it.
std::shared_ptr<ReplicaSessionUse> enter_session(DataPath& path, const Call<ReplicaFetchRequest>& call) {
  const ReplicaFetchRequest& request = call.request;
  const BrokerId follower = request.replica_id;
  auto round = ReplicaRound::begin(path.sessions, call, /*is_follower=*/follower >= 0);
  if (!round) return nullptr;
  auto use = std::make_shared<ReplicaSessionUse>(ReplicaSessionUse{std::move(round)});
  if (follower < 0) return use;
  if (use->round->is_full()) {
    use->follower = path.followers->open(follower);
    return use;
  }
  use->follower = path.followers->find(follower);
  if (!use->follower || use->follower->id() != request.session_id || !use->follower->note_heard())
    refuse(KafkaError::fetch_session_id_not_found, "the fetch session of broker {} has ended", follower);
  for (const auto& [topic, numbers] : request.forgotten) {
    for (const int32_t number : numbers) stop_waiting(path, {topic, number}, follower, *use);
  }
  return use;
}

}  // namespace

void handle(DataPath& path, MetadataStore& store, Call<ReplicaFetchRequest> call) {
  if (call.request.interrupts) {
    if (const auto session = path.followers->find(call.request.replica_id)) session->interrupt();
    return call.reply({});
  }
  std::shared_ptr<ReplicaSessionUse> session;
  const Outcome entering = attempt(path.log, [&] { session = enter_session(path, call); });
  if (entering.error != KafkaError::none) return call.reply({.error = entering.error});
  Duration wait(call.request.max_wait_ms);
  // A replica that is silent for long counts as behind.
  if (call.request.replica_id >= 0) wait = std::min(wait, path.limits.max_replica_lag / 4);
  long_poll<ReplicaPass>(path, store, std::move(call), wait, std::move(session));
}

}  // namespace klog
