#pragma once

#include <algorithm>

#include "libklog/broker/access/permits.h"
#include "libklog/broker/call.h"

// How a screen parts what is allowed in a request from what is not.

namespace klog {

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

/// `refusal_of` makes the answer to an entry that is not allowed. Returns whether there is one.
template <typename Request, typename Entry, typename Response, typename Answer, typename IsAllowed,
          typename RefusalOf>
bool sift(Call<Request>& call, std::vector<Entry>& asked, std::vector<Answer> Response::* list,
          IsAllowed is_allowed, RefusalOf refusal_of) {
  std::vector<Answer> refusals;
  for (const Entry& entry : take_denied(asked, is_allowed)) refusals.push_back(refusal_of(entry));
  const bool has_refused = !refusals.empty();
  add_refusals(call, list, std::move(refusals));
  return has_refused;
}

/// The same error for each partition of a topic.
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

/// For a request and a response that list `topics` with their partitions. Returns whether one was refused.
template <typename Request>
bool sift_topics(const Permits& permits, AccessOperation operation, Call<Request>& call) {
  using Response = typename Request::Response;
  using Answer = typename decltype(Response().topics.front().partitions)::value_type;
  return sift(
      call, call.request.topics, &Response::topics,
      [&](const auto& topic) { return permits.grant(operation, ResourceKind::topic, topic.name); },
      [](const auto& topic) {
        return refuse_partitions<Answer>(topic, KafkaError::topic_authorization_failed);
      });
}

}  // namespace klog
