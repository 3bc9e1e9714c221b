#pragma once

// How the sources of GroupCoordinator take a request to a group's shard, and answer it.

#include "libklog/base/escape.h"
#include "libklog/coordinator/groups/group_coordinator.h"
#include "libklog/group/group_name.h"

namespace klog {

inline void check_group_id(const std::string& group) {
  if (!unless_error(ErrorCode::invalid_argument, [&] { check_group_name(group); }))
    refuse(KafkaError::invalid_group_id, "{} is not a group's name", quote(group));
}

/// `work` hands `reply` on as its last step. If it throws before that, the error is the answer.
template <typename... Result>
void GroupCoordinator::answering_errors(const Reply<Result...>& reply, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    reply(runtime_.error_for_client(error), Result()...);
  }
}

template <typename Result>
void GroupCoordinator::ask_home(const std::string& group, KafkaError without_topic, Request<Result> request,
                                const Reply<Result>& reply) {
  const auto home = find_home(group);
  if (!home) return reply(without_topic, {});
  runtime_.ask(*home, std::move(request), reply);
}

/// Merges the answers of the partitions that this broker leads. With an error, some groups may be missing.
template <typename Groups>
void GroupCoordinator::ask_all(Request<Groups> request, const Reply<Groups>& reply) {
  using Part = std::pair<KafkaError, Groups>;
  const auto offsets = metadata_.find(std::string(offsets_topic));
  if (offsets) count_of_homes_ = count_of_homes(offsets->topic);
  const std::vector<int32_t> homes = offsets ? offsets->topic.partitions : std::vector<int32_t>();
  const auto ask = [&](int32_t home, auto answer) {
    runtime_.ask<Groups>(home, request,
                         [answer](KafkaError error, Groups groups) { answer({error, std::move(groups)}); });
  };
  gather<Part>(homes, ask, [reply](std::vector<Part> parts) {
    KafkaError failure = KafkaError::none;
    Groups all;
    for (auto& [error, groups] : parts) {
      if (error != KafkaError::none && error != KafkaError::not_coordinator) failure = error;
      all.merge(groups);
    }
    reply(failure, std::move(all));
  });
}

}  // namespace klog
