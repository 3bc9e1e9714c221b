#include "tools/dump/dumper.h"

#include <algorithm>
#include <set>

#include "libklog/storage/fs/sorted_entries.h"
#include "libklog/storage/topic/log_directory.h"
#include "tools/dump/small_files.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/output/index_listing.h"

namespace klog {
namespace {

using Kind = Target::Kind;

bool is_whole_directory(const Target& target) { return target.kind == Kind::directory && !target.topics; }

bool selects_topic(const Target& target, const std::string& topic) {
  if (target.kind == Kind::topic) return topic == target.topic;
  return !target.topics || target.topics->matches(topic);
}

}  // namespace

template <typename Action>
void Dumper::attempt(Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (dump_.output().has_failed()) throw;
    dump_.output().flush();
    warn(error.what());
    has_failed_ = true;
  }
}

void Dumper::dump(const Target& target) {
  if (target.kind == Kind::directory || target.kind == Kind::topic)
    return attempt([&] { dump_log_directory(target); });
  const TopicPartition id{target.topic, *target.partition};
  if (target.kind != Kind::file) return attempt([&] { dump_partition({*fs_, target.path, id}); });

  // A file's target has no topic unless the directory is named like a partition.
  const Path directory = parent_of(target.path);
  const bool has_topic = id.topic != target.path.filename();
  BatchListing segments({*fs_, directory, has_topic ? id : TopicPartition{directory.filename()}}, detail_,
                        dump_);
  dump_file(target.path, classify_copy(target.path.filename().native()), OpenMode::read_through_link,
            segments);
}

ExitStatus Dumper::finish() {
  dump_.output().flush();
  if (dump_.met_damage()) return ExitStatus::damaged;
  return has_failed_ ? ExitStatus::failed : ExitStatus::done;
}

/// It goes by names alone, so that a damaged topic file hides no partition.
void Dumper::dump_log_directory(const Target& target) {
  const LogDirectory directory(*fs_, target.log_directory);
  BatchListing segments({*fs_, directory.path(), {}}, detail_, dump_);
  std::set<TopicPartition> partitions;
  for (const DirectoryEntry& entry : sorted_entries(*fs_, directory.path())) {
    const auto id = entry.type == FileType::directory ? parse_partition_name(entry.name) : std::nullopt;
    const Path path = directory.entry(entry.name);
    if (id) {
      if (selects_topic(target, id->topic)) partitions.insert(*id);
    } else if (is_whole_directory(target) ||
               (path.extension() == suffix::topic && selects_topic(target, path.stem()))) {
      dump_entry(path, entry.type, OpenMode::read_through_link, segments);
    }
  }
  for (const TopicPartition& id : partitions) attempt([&] { dump_partition(directory.partition(id)); });
}

void Dumper::dump_partition(const PartitionDirectory& partition) {
  BatchListing segments(partition, detail_, dump_);
  for (const DirectoryEntry& entry : sorted_entries(*fs_, partition.directory())) {
    const Path path = partition.directory() / entry.name;
    if (entry.name == file_name::groups && entry.type == FileType::directory) {
      attempt([&] { dump_groups(path, segments); });
    } else if (entry.name == file_name::id_fences && entry.type == FileType::directory) {
      mention(path, "the lock files of transactional ids");
    } else {
      dump_entry(path, entry.type, OpenMode::read, segments);
    }
  }
}

void Dumper::dump_groups(const Path& directory, BatchListing& segments) {
  for (const DirectoryEntry& group : sorted_entries(*fs_, directory)) {
    for (const DirectoryEntry& entry : sorted_entries(*fs_, directory / group.name)) {
      dump_entry(directory / group.name / entry.name, entry.type, OpenMode::read, segments);
    }
  }
}

void Dumper::dump_entry(const Path& path, FileType type, OpenMode mode, BatchListing& segments) {
  if (type == FileType::directory) return mention(path, "a directory that is no partition");
  dump_file(path, type == FileType::file ? classify(path.filename().native()) : NamedFile{FileKind::unknown},
            mode, segments);
}

void Dumper::dump_file(const Path& path, NamedFile named, OpenMode mode, BatchListing& segments) {
  if (named.kind == FileKind::lock) return mention(path, "a lock file");
  if (named.kind == FileKind::access)
    return mention(path, "see 'klog-cluster user list', 'acl list' and 'quota list'");
  if (named.kind == FileKind::temporary)
    return mention(path, "a file that is still being written, or was abandoned");
  if (named.kind == FileKind::unknown) return mention(path, "a file that klog does not know");
  attempt([&] {
    const auto file = fs_->try_open(path, mode);
    if (!file) return;  // Retention or compaction has just removed it.
    dump_.begin_file(path);
    if (file->info().size == 0) dump_.remark("(empty)");
    dump_content(*file, named, segments);
  });
}

void Dumper::dump_content(File& file, NamedFile named, BatchListing& segments) {
  switch (named.kind) {
    case FileKind::segment:
    case FileKind::fragments: return segments.list(file, named);
    case FileKind::offset_index: return list_offset_index(file, named.base, dump_);
    case FileKind::time_index: return list_time_index(file, named.base, dump_);
    case FileKind::transaction_index: return list_transaction_index(file, named.base, dump_);
    case FileKind::roster: return list_roster(Roster::read(*fs_, file.path()), dump_);
    default: return list_small_file(file, named.kind, dump_);
  }
}

void Dumper::mention(const Path& path, std::string_view what) {
  dump_.begin_file(path);
  if (!dump_.is_json()) return dump_.remark(fmt::format("(skipped: {})", what));
  JsonWriter json = dump_.begin_object("skipped");
  dump_.end_object(json.name("cause").string(what));
}

}  // namespace klog
