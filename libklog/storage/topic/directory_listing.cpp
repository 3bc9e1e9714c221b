#include "libklog/storage/topic/directory_listing.h"

#include <algorithm>

#include "libklog/format/file_names.h"
#include "libklog/storage/topic/log_directory.h"
#include "libklog/storage/topic/partition_directories.h"

namespace klog {

DirectoryListing DirectoryListing::of(const LogDirectory& directory, const FileStamp& stamp,
                                      const std::vector<DirectoryEntry>& entries) {
  DirectoryListing listing{stamp};
  for (const DirectoryEntry& entry : entries) {
    const auto without = [&](std::string_view ending) {
      return entry.name.substr(0, entry.name.size() - ending.size());
    };
    if (auto id = directory.partition_in(entry)) {
      listing.topics[std::move(id->topic)].partitions.push_back(id->partition);
      ++listing.partition_count;
    } else if (entry.type == FileType::file && entry.name.ends_with(suffix::topic)) {
      if (std::string name = without(suffix::topic); is_topic_name(name))
        listing.topics[std::move(name)].has_file = true;
    } else if (entry.name.ends_with(suffix::deletion_mark)) {
      listing.topics[without(suffix::deletion_mark)].has_deletion_mark = true;
    } else if (is_doomed_partition_name(entry.name)) {
      listing.has_doomed_partitions = true;
    }
  }
  for (auto& [name, topic] : listing.topics) std::ranges::sort(topic.partitions);
  return listing;
}

bool DirectoryListing::is_worth_keeping() const {
  constexpr int64_t many_entries = 128;
  return stamp.links > 0 && std::ssize(topics) + partition_count >= many_entries;
}

bool DirectoryListing::is_regular() const {
  return !has_doomed_partitions && std::ranges::all_of(topics, [](const auto& entry) {
    const auto& [name, topic] = entry;
    const bool has_gap = !topic.partitions.empty() && topic.partitions.back() >= std::ssize(topic.partitions);
    return topic.has_file && !topic.has_deletion_mark && (!has_gap || is_coordinator_topic(name));
  });
}

}  // namespace klog
