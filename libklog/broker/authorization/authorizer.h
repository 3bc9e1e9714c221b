#pragma once

#include "libklog/broker/access/permits.h"
#include "libklog/broker/handlers/call.h"
#include "libklog/metadata/store/metadata_cache.h"

// Each request has an overload of authorize(), which the router calls before the handler. A route without
// one does not compile.
//
// authorize() refuses the whole request by returning the response. Or it takes the forbidden parts out of the
// request, so that the handler never sees them, and has the call add their refusals to the response.

namespace klog::authorization {

/// What authorize() decides by, for one request.
struct Authorizer {
  Permits permits;
  MetadataCache& topics;  ///< Only to find out whether a topic exists, and which one has an id.
  bool creates_topics;    ///< auto.create.topics.enable.
};

/// The response that refuses the whole request, or nothing if the handler is to run.
template <typename Request>
using Verdict = std::optional<typename Request::Response>;

template <typename Request, typename... Listed>
concept OneOf = (std::is_same_v<Request, Listed> || ...);

using Operation = AccessOperation;
using Kind = ResourceKind;

constexpr KafkaError topic_denied = KafkaError::topic_authorization_failed;
constexpr KafkaError group_denied = KafkaError::group_authorization_failed;
constexpr KafkaError cluster_denied = KafkaError::cluster_authorization_failed;
constexpr KafkaError transactional_id_denied = KafkaError::transactional_id_authorization_failed;

inline bool grant_transactions(const Permits& permits, std::string_view transactional_id) {
  return permits.grant(Operation::write, Kind::transactional_id, transactional_id);
}

/// Takes the entries that are not allowed out of `asked`, and returns them.
template <typename Entry, typename IsAllowed>
std::vector<Entry> take_denied(std::vector<Entry>& asked, IsAllowed is_allowed) {
  std::vector<Entry> denied;
  auto kept = asked.begin();
  for (Entry& entry : asked) {
    if (!is_allowed(entry)) {
      denied.push_back(std::move(entry));
    } else if (Entry& place = *kept++; &place != &entry) {
      place = std::move(entry);
    }
  }
  asked.erase(kept, asked.end());
  return denied;
}

/// Has `refusals` added to one list of the call's response.
template <typename Request, typename Response, typename Answer>
void add_refusals(Call<Request>& call, std::vector<Answer> Response::* list, std::vector<Answer> refusals) {
  if (refusals.empty()) return;
  call.amendments.push_back([list, refusals = std::move(refusals)](Response& response) {
    (response.*list).insert((response.*list).end(), refusals.begin(), refusals.end());
  });
}

/// Takes the entries that are not allowed out of `asked`, and has `refusal_of` answer each in the response's
/// `list`. Returns whether any was refused.
template <typename Request, typename Entry, typename Response, typename Answer, typename IsAllowed,
          typename RefusalOf>
bool authorize_each(Call<Request>& call, std::vector<Entry>& asked, std::vector<Answer> Response::* list,
                    IsAllowed is_allowed, RefusalOf refusal_of) {
  std::vector<Answer> refusals;
  for (const Entry& entry : take_denied(asked, is_allowed)) refusals.push_back(refusal_of(entry));
  const bool has_refused = !refusals.empty();
  add_refusals(call, list, std::move(refusals));
  return has_refused;
}

/// Answers with the same error for each partition of a topic.
template <typename Answer, typename Partition>
PerTopic<Answer> refuse_partitions(const PerTopic<Partition>& topic, KafkaError error) {
  PerTopic<Answer> refused{topic.name};
  for (const Partition& asked : topic.partitions) {
    Answer& answer = refused.partitions.emplace_back();
    answer.error = error;
    if constexpr (std::is_integral_v<Partition>) {
      answer.partition = asked;
    } else {
      answer.partition = asked.partition;
    }
  }
  return refused;
}

template <typename Answer, typename Partition>
ByTopic<Answer> refuse_topics(const ByTopic<Partition>& topics, KafkaError error) {
  ByTopic<Answer> refused;
  for (const auto& topic : topics) refused.push_back(refuse_partitions<Answer>(topic, error));
  return refused;
}

/// authorize_each() for a request and a response that list `topics` with their partitions. Returns whether
/// one was refused.
template <typename Request>
bool authorize_topics(const Permits& permits, AccessOperation operation, Call<Request>& call) {
  using Response = typename Request::Response;
  using Answer = typename decltype(Response().topics.front().partitions)::value_type;
  return authorize_each(
      call, call.request.topics, &Response::topics,
      [&](const auto& topic) { return permits.grant(operation, Kind::topic, topic.name); },
      [](const auto& topic) { return refuse_partitions<Answer>(topic, topic_denied); });
}

}  // namespace klog::authorization
