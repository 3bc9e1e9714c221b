#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libklog/protocol/kafka_error.h"
#include "libklog/protocol/wire.h"

// What the messages in messages/ have in common.

namespace klog {

/// Describes a kind of request. Each request type has one as its member `api`, and names its `Response` type.
struct Api {
  int16_t key;
  std::string_view name;
  Versions versions;  ///< The versions that the request's describe() covers.
  int16_t first_flexible;

  constexpr bool is_flexible(int16_t version) const { return version >= first_flexible; }
};

constexpr int16_t never_flexible = INT16_MAX;

/// The value of an "authorized operations" field that the client has not asked for.
constexpr int32_t operations_not_asked = INT32_MIN;

/// A topic's name with a list of entries for its partitions, as most messages have them. From a request's
/// `first_version_by_id` on, `name` is the text of the topic's id, in the request and in its response.
template <typename Partition>
struct PerTopic {
  std::string name = {};
  std::vector<Partition> partitions = {};

  void describe(Wire& wire) {
    wire.topic(name);
    wire(partitions);
  }
};

template <typename Partition>
using ByTopic = std::vector<PerTopic<Partition>>;

/// Appends a partition's entry. The partitions of one topic must be added one after the other.
template <typename Partition>
void add_partition(ByTopic<Partition>& topics, const std::string& topic, Partition partition) {
  if (topics.empty() || topics.back().name != topic) topics.push_back({topic});
  topics.back().partitions.push_back(std::move(partition));
}

struct PartitionOutcome {
  int32_t partition = 0;
  KafkaError error = KafkaError::none;

  void describe(Wire& wire) {
    wire(partition);
    wire(error);
  }
};

/// The outcome for one partition, in the responses that give a reason.
struct ExplainedOutcome {
  int32_t partition = 0;
  KafkaError error = KafkaError::none;
  std::optional<std::string> message = {};

  void describe(Wire& wire) {
    wire(partition);
    wire(error);
    wire(message);
  }
};

/// Builds the answers to `asked`, in the same shape. `answer` takes a topic's name and one of its partitions'
/// entries.
template <typename Partition, typename Answer>
auto answer_each(const ByTopic<Partition>& asked, Answer answer) {
  ByTopic<std::invoke_result_t<Answer, const std::string&, const Partition&>> answers;
  for (const PerTopic<Partition>& topic : asked) {
    answers.push_back({topic.name});
    auto& partitions = answers.back().partitions;
    for (const Partition& partition : topic.partitions) partitions.push_back(answer(topic.name, partition));
  }
  return answers;
}

}  // namespace klog
