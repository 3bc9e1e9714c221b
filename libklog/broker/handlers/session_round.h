#pragma once

#include "libklog/broker/handlers/call.h"
#include "libklog/protocol/api_error.h"
#include "libklog/protocol/messages/fetch.h"
#include "libklog/replication/partition/fetch_session_cache.h"
#include "libklog/replication/partition/watched_partitions.h"

namespace klog {

/// One request's use of a fetch session, by the rules of KIP-227. The request has `session_id`,
/// `session_epoch`, `topics` and `forgotten`. A `State` has the member `asked`, which holds what the client
/// has last said of the partition. A session that is opened with topics' ids keeps those in the place of
/// names, so it never reads a later topic of the same name. A round that ends without finish() closes its
/// session.
template <typename State>
class SessionRound {
 public:
  using Partitions = WatchedPartitions<State>;

  /// Opens or continues the session, and makes the partitions that the request names due. Returns null if the
  /// request is to be served without a session. Throws the ApiError with which to refuse the whole request.
  template <typename Request>
  static std::shared_ptr<SessionRound> begin(const std::shared_ptr<FetchSessionCache>& cache,
                                             const Call<Request>& call, bool is_follower = false) {
    const Request& request = call.request;
    const bool is_full = request.session_epoch == no_session_epoch || request.session_epoch == 0;
    if (is_full && request.session_id != no_fetch_session)
      cache->close(request.session_id, owner_of(call, is_follower));
    if (request.session_epoch == no_session_epoch) return nullptr;

    auto round = std::make_shared<SessionRound>(cache, owner_of(call, is_follower),
                                                is_full ? std::nullopt : std::optional(request.session_id),
                                                request.session_epoch);
    if (std::exchange(round->kept().is_by_id, call.is_by_id()) != call.is_by_id() && !is_full)
      refuse(KafkaError::fetch_session_topic_id_error, "a fetch session has either names or ids of topics");
    if (!round->reserve(round->growth_by(request))) {
      if (is_full) return nullptr;
      refuse(KafkaError::fetch_session_id_not_found, "there is no memory for the fetch session to grow");
    }
    Partitions& partitions = round->partitions();
    for (const auto& [topic, list] : request.topics) {
      for (const auto& asked : list) partitions.add({topic, asked.partition}).state.asked = asked;
    }
    if (!is_full) round->forget(request.forgotten);
    round->reserve(0);  // The request may have named a partition more than once.
    if (!is_full && call.permits) round->review_access(*call.permits);
    return round;
  }

  /// Takes the session `id` from the cache, or without an id makes a new one.
  SessionRound(std::shared_ptr<FetchSessionCache> cache, FetchSessionCache::Owner owner,
               std::optional<int32_t> id, int32_t epoch)
      : cache_(std::move(cache)),
        owner_(std::move(owner)),
        id_(id),
        session_(id ? cache_->take(*id, epoch, owner_, steady_now()) : std::make_unique<Kept>()) {}
  SessionRound(const SessionRound&) = delete;
  SessionRound& operator=(const SessionRound&) = delete;
  ~SessionRound() {
    if (session_ && id_) cache_->close(*id_, owner_);
  }

  /// Whether the request begins the session.
  bool is_full() const { return !id_; }
  Partitions& partitions() { return kept().partitions; }

  /// Gives the session to the cache, and returns the id for the response. Call it last, but before the reply.
  int32_t finish() {
    return id_ ? cache_->put_back(*id_, std::move(session_), steady_now())
               : cache_->add(owner_, std::move(session_), steady_now());
  }

 private:
  struct Kept final : FetchSession {
    int64_t partition_count() const override { return std::ssize(partitions); }
    int64_t bytes() const override { return partitions.bytes(); }

    Partitions partitions;
    Permits::Basis reviewed_by;
    bool is_by_id = false;
  };

  template <typename Request>
  static FetchSessionCache::Owner owner_of(const Call<Request>& call, bool is_follower) {
    const Peer& peer = call.peer();
    const std::string account = peer.local_user ? fmt::to_string(peer.local_user->uid.value_or(-1)) : "";
    return {Request::api.key, fmt::format("{}:{}", account, peer.user), is_follower};
  }

  /// The owner includes the kind of request, so the cache never gives out a session of another type.
  Kept& kept() { return static_cast<Kept&>(*session_); }

  bool reserve(int64_t growth) { return cache_->reserve(*session_, owner_, growth); }

  /// At most so many bytes come with the request's new partitions.
  template <typename Request>
  int64_t growth_by(const Request& request) {
    int64_t bytes = 0;
    for (const auto& [topic, list] : request.topics) {
      TopicPartition id{topic, 0};
      for (const auto& asked : list) {
        id.partition = asked.partition;
        if (!partitions().contains(id)) bytes += Partitions::bytes_for(topic);
      }
    }
    return bytes;
  }

  void forget(const ByTopic<int32_t>& forgotten) {
    for (const auto& [topic, list] : forgotten) {
      for (const int32_t partition : list) partitions().forget({topic, partition});
    }
  }

  /// After a change of the rules, a partition that has no news must tell of its refusal too.
  void review_access(const Permits& permits) {
    if (std::exchange(kept().reviewed_by, permits.basis()) == permits.basis()) return;
    partitions().make_topics_due([&](const std::string& topic) {
      return kept().is_by_id || !permits.has(AccessOperation::read, ResourceKind::topic, topic);
    });
  }

  const std::shared_ptr<FetchSessionCache> cache_;
  const FetchSessionCache::Owner owner_;
  const std::optional<int32_t> id_;
  std::unique_ptr<FetchSession> session_;
};

}  // namespace klog
