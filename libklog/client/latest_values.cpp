#include "libklog/client/latest_values.h"

#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>

namespace klog {
namespace {

struct Newest {
  size_t stream;
  Offset offset;
  Timestamp timestamp;
  bool deleted;
};

using NewestByKey = std::unordered_map<std::string, Newest>;

NewestByKey newest_in(RecordStream& stream, size_t number) {
  NewestByKey newest;
  std::string key;
  for (; const Record* record = stream.peek(); stream.pop()) {
    if (!record->key) continue;
    key = *record->key;
    newest.insert_or_assign(key, Newest{number, record->offset, record->timestamp, !record->value});
  }
  stream.rest();
  return newest;
}

}  // namespace

std::vector<std::vector<Offset>> find_latest_values(std::span<RecordStream* const> streams) {
  std::map<std::string, std::vector<size_t>> by_topic;
  for (size_t number = 0; number < streams.size(); ++number)
    by_topic[streams[number]->id().topic].push_back(number);

  std::vector<std::vector<Offset>> offsets(streams.size());
  for (const auto& [topic, numbers] : by_topic) {
    NewestByKey in_topic;
    for (const size_t number : numbers) {
      NewestByKey in_partition = newest_in(*streams[number], number);
      in_topic.merge(in_partition);  // This leaves the keys that both have.
      for (const auto& [key, newest] : in_partition) {
        if (Newest& rival = in_topic.at(key); newest.timestamp >= rival.timestamp) rival = newest;
      }
    }
    for (const auto& [key, newest] : in_topic) {
      if (!newest.deleted) offsets[newest.stream].push_back(newest.offset);
    }
  }
  for (std::vector<Offset>& of_stream : offsets) std::ranges::sort(of_stream);
  return offsets;
}

}  // namespace klog
