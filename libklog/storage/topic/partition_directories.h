#pragma once

#include <optional>

#include "libklog/storage/segment/damage.h"
#include "libklog/storage/topic/log_directory.h"

// Tells a partition whose directory is lost from one whose directory is still to be created.
//
// A topic's file counts a new partition before its directory exists. For that time NAME.grow stands beside
// the file, and names the first partition that may lack its directory. Few partitions of a coordinator's
// topic are ever used, so their writers create them, and list them in NAME.used.

namespace klog {

/// Whether this is __consumer_offsets or __transaction_state, whose keys find their partitions by a hash.
bool is_coordinator_topic(std::string_view name);

/// Returns damage if the partition's directory should be there and is not, or is a link that leads nowhere.
/// Returns nothing for a partition that is being created or deleted, or that another broker holds. It takes
/// no lock.
std::optional<Damage> find_lost_directory(const PartitionDirectory& partition);

/// Whether `path` is a symbolic link to nothing, as to a disk that is not mounted.
bool is_dangling_link(FileSystem& fs, const Path& path);

/// If the creation of some partitions has not been finished, returns the first that may lack its directory.
std::optional<int32_t> first_announced_partition(const LogDirectory& directory, std::string_view topic);

// The caller of the remaining functions holds a TopicEditor's lock.

/// Durably notes that the partitions from `first` on are about to be counted in the topic's file.
void announce_partitions(const LogDirectory& directory, std::string_view topic, int32_t first);
/// Records that the directory of this partition of a coordinator's topic has been created.
void note_used_partition(const LogDirectory& directory, const Topic& topic, int32_t number);
/// Removes NAME.grow. Call it once the announced directories are durable, or the topic has been deleted.
void forget_announced_partitions(const LogDirectory& directory, std::string_view topic);

}  // namespace klog
