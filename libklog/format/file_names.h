#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "libklog/base/types.h"

// The name of every file in a log directory, Kafka's and klog's. Kafka ignores plain files that it does not
// know unless their names end like a segment's files, so none of klog's names does.

namespace klog {

/// What follows the 20 digits in the name of a segment's file.
namespace suffix {
constexpr std::string_view log = ".log";
constexpr std::string_view offset_index = ".index";
constexpr std::string_view time_index = ".timeindex";
constexpr std::string_view transaction_index = ".txnindex";
constexpr std::string_view producer_snapshot = ".snapshot";
// Kafka appends these to a segment's suffixes while it compacts or deletes.
constexpr std::string_view cleaned = ".cleaned";
constexpr std::string_view swap = ".swap";
constexpr std::string_view deleted = ".deleted";
// These follow a topic's name, for files in the log directory.
constexpr std::string_view topic = ".topic";
constexpr std::string_view deletion_mark = ".gone";
constexpr std::string_view growth_mark = ".grow";
constexpr std::string_view used_partitions = ".used";
}  // namespace suffix

namespace file_name {
// In a log directory.
constexpr std::string_view kafka_lock = ".lock";
constexpr std::string_view kafka_clean_shutdown = ".kafka_cleanshutdown";
constexpr std::string_view kafka_meta = "meta.properties";
constexpr std::string_view log_start_checkpoint = "log-start-offset-checkpoint";
constexpr std::string_view recovery_point_checkpoint = "recovery-point-offset-checkpoint";
constexpr std::string_view high_watermark_checkpoint = "replication-offset-checkpoint";
constexpr std::string_view cleaner_checkpoint = "cleaner-offset-checkpoint";
constexpr std::string_view topics_lock = "klog.topics.lock";
constexpr std::string_view defaults = "klog.defaults";
constexpr std::string_view serve_lock = "klog.serve.lock";
constexpr std::string_view replicate_lock = "klog.replicate.lock";
constexpr std::string_view writer_slots = "klog.transactions";
constexpr std::string_view writer_slots_lock = "klog.transactions.lock";
constexpr std::string_view node = "klog.node";  ///< Makes the directory a cluster's node.
constexpr std::string_view following = "klog.following";
constexpr std::string_view users = "klog.users";
constexpr std::string_view acls = "klog.acls";
constexpr std::string_view quotas = "klog.quotas";
// In a partition.
constexpr std::string_view partition_metadata = "partition.metadata";
constexpr std::string_view epoch_checkpoint = "leader-epoch-checkpoint";
constexpr std::string_view lock = "klog.lock";
constexpr std::string_view tail_checkpoint = "klog.hint";
constexpr std::string_view state = "klog.state";
constexpr std::string_view suspect_tail = "klog.doubt";
constexpr std::string_view epochs = "klog.epochs";
constexpr std::string_view segments = "klog.segments";
constexpr std::string_view manifest = "klog.manifest";
constexpr std::string_view erasures = "klog.erasures";
constexpr std::string_view producers = "klog.producers";
constexpr std::string_view new_producers = "klog.producers.tmp";
/// A .snapshot that the holder of the sync lock is about to rename.
constexpr std::string_view new_snapshot = "klog.snapshot.tmp";
/// In a partition of __consumer_offsets, the directory that holds a subdirectory for each of the partition's
/// groups.
constexpr std::string_view groups = "klog.groups";
constexpr std::string_view groups_lock = "klog.groups.lock";
/// In a partition of __transaction_state, the directory that tells who owns each transactional id on a path.
constexpr std::string_view id_fences = "klog.ids";
/// A segment that becomes the partition's last once it is whole.
constexpr std::string_view staged_segment = "klog.append.tmp";
/// The prefix of a side file, which keeps bytes that were taken out of a segment for a person to look at.
constexpr std::string_view side_file_prefix = "klog.aside.";
/// The prefix of a segment's file that compaction or repair is still writing.
constexpr std::string_view rewrite_prefix = "klog.new.";
/// Directories in a copy that starts afresh; see storage/replica/fresh_copy.h.
constexpr std::string_view partial_fresh_copy = "klog.fresh.part";
constexpr std::string_view whole_fresh_copy = "klog.fresh";
constexpr std::string_view discarded_fresh_copy = "klog.fresh.gone";
/// The prefix of the files, in a topic's first partition, that remember how much of a source file is stored.
constexpr std::string_view source_prefix = "klog.source.";
// In a log directory or a partition, a file that is about to be renamed. A crash may leave it behind, and its
// next user overwrites it.
constexpr std::string_view temporary = "klog.tmp";
}  // namespace file_name

struct SegmentFileName {
  Offset base;
  std::string_view suffix;  ///< All that follows the digits: ".log", ".index.swap".
};

std::string segment_file_name(Offset base, std::string_view suffix);
std::optional<SegmentFileName> parse_segment_file_name(std::string_view name);

/// Parses a partition directory's name, such as "orders-2". Returns nothing for other names, including those
/// of Kafka's -delete, -future and -stray directories.
std::optional<TopicPartition> parse_partition_name(std::string_view name);

/// Makes up the name to which a partition's directory is renamed before it is deleted. Kafka, too, removes a
/// directory of such a name.
std::string doomed_partition_name(const TopicPartition& id);
bool is_doomed_partition_name(std::string_view name);

bool is_topic_name(std::string_view name);
/// Throws an ErrorCode::invalid_argument that says what is wrong with the name, if anything is.
void check_topic_name(std::string_view name);

/// Kafka's own topics, such as __consumer_offsets, begin with two underscores.
inline bool is_internal_topic(std::string_view name) { return name.starts_with("__"); }

}  // namespace klog
