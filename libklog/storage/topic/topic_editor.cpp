#include "libklog/storage/topic/topic_editor.h"

#include <sys/stat.h>
#include <unistd.h>

#include "libklog/base/base64.h"
#include "libklog/base/random.h"
#include "libklog/base/scope_exit.h"
#include "libklog/format/checkpoint.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/format/transaction_state.h"
#include "libklog/storage/directory/partition_access.h"
#include "libklog/storage/fs/permissions.h"
#include "libklog/storage/fs/whole_files.h"
#include "libklog/storage/topic/copied_settings.h"
#include "libklog/storage/topic/deletion_mark.h"
#include "libklog/storage/topic/directory_listing.h"
#include "libklog/storage/topic/partition_directories.h"
#include "libklog/storage/topic/setting_catalog.h"
#include "libklog/storage/topic/topic_file.h"

namespace klog {
namespace {

/// Kafka's metrics cannot tell '.' from '_' in a topic's name.
bool collide(std::string_view one, std::string_view other) {
  const auto fold = [](char letter) { return letter == '.' ? '_' : letter; };
  return std::ranges::equal(one, other, {}, fold, fold);
}

/// Returns all topics that may have `name` or collide with it. Where a summary vouches for the topics' files,
/// it tries each spelling of the name instead of listing the directory, unless there are too many.
std::vector<std::string> rivals_of(const LogDirectory& directory, std::string_view name) {
  constexpr size_t max_separators = 10;
  FileSystem& fs = directory.fs();
  if (fs.info(directory.topic_file(name)).value_or(FileInfo()).type == FileType::file)
    return {std::string(name)};
  std::vector<size_t> separators;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name[at] == '.' || name[at] == '_') separators.push_back(at);
  }
  if (separators.size() > max_separators || !DirectorySummary::find(fs, directory.path()))
    return directory.topic_names();
  std::string spelling(name);
  for (size_t dots = 0; dots < size_t{1} << separators.size(); ++dots) {
    for (size_t i = 0; i < separators.size(); ++i) spelling[separators[i]] = (dots >> i & 1) != 0 ? '.' : '_';
    if (fs.exists(directory.topic_file(spelling)) ||
        fs.exists(directory.partition({spelling, 0}).directory()))
      return directory.topic_names();
  }
  return {};
}

/// Returns the directory's summary, or makes one from a listing if the directory is large and regular.
std::optional<DirectorySummary> summarize(const LogDirectory& directory) {
  if (auto summary = DirectorySummary::find(directory.fs(), directory.path())) return summary;
  // There, others than editors make the partitions' directories.
  if (directory.is_cluster_node() || directory.belongs_to_kafka()) return std::nullopt;
  std::shared_ptr<const DirectoryListing> listing;
  if (!unless_error(ErrorCode::not_permitted, [&] { listing = directory.listing(); }) ||
      !listing->is_worth_keeping() || !listing->is_regular())
    return std::nullopt;
  return DirectorySummary{.stamp = listing->stamp,
                          .partition_count = listing->partition_count,
                          .lineage = DirectorySummary::new_lineage()};
}

/// The number of partitions in a topic's file. Nothing if the file is missing or cannot be read.
std::optional<int32_t> count_in_file(const LogDirectory& directory, const std::string& name) {
  std::optional<int32_t> count;
  best_effort("the caller does without the count", [&] {
    if (!directory.fs().exists(directory.topic_file(name))) return;
    if (const auto topic = directory.find_topic(name); topic && topic->has_policy)
      count = topic->partition_count();
  });
  return count;
}

/// Finds a topic's partitions without a listing: those below `count`, and any that follow without a gap.
std::vector<int32_t> probe_partitions(const LogDirectory& directory, const std::string& name, int32_t count) {
  std::vector<int32_t> present;
  for (int32_t number = 0;; ++number) {
    const Path path = directory.partition({name, number}).directory();
    const auto found = directory.fs().info(path);
    if (found ? found->type == FileType::directory : is_dangling_link(directory.fs(), path)) {
      present.push_back(number);
    } else if (number >= count) {
      return present;
    }
  }
}

std::vector<int32_t> listed_partitions(const LogDirectory& directory, const std::string& name) {
  const auto listing = directory.listing();
  const auto found = listing->topics.find(name);
  return found == listing->topics.end() ? std::vector<int32_t>() : found->second.partitions;
}

/// For defaults, a number of partitions is the setting num.partitions.
TopicChange as_change_of_defaults(TopicChange change) {
  if (change.partitions) change.set["num.partitions"] = fmt::to_string(*change.partitions);
  return change;
}

}  // namespace

std::string new_topic_id() {
  while (true) {
    ByteBuffer id;
    append_base64(random_bytes(16), id, Base64::url);
    if (!id.view().starts_with('-')) return std::string(id.view());
  }
}

void apply_change(const TopicChange& change, SettingScope scope, Properties& settings) {
  for (const std::string& name : change.unset) settings.erase(std::string(find_setting(name).name));
  for (const auto& [name, value] : change.set) settings[name] = normalize_setting(name, value, scope);
}

std::string edit_defaults_file(Bytes file, const TopicChange& change) {
  Properties defaults = (file.empty() ? DirectoryDefaults::migrated() : parse_defaults_file(file)).in_force();
  apply_change(as_change_of_defaults(change), SettingScope::directory, defaults);
  return encode_cluster_defaults(std::move(defaults));
}

TopicEditor::TopicEditor(LogDirectory directory, const Notify& notify)
    : directory_(std::move(directory)),
      notify_(notify),
      claim_(WriteClaim::creating(directory_.fs(), directory_.path())),
      lock_file_(directory_.fs().open(directory_.entry(file_name::topics_lock), OpenMode::lock)) {
  lock_topics();
}

void TopicEditor::lock_topics() { lock_.emplace(*lock_file_, 0, LockMode::exclusive, notify_); }

void TopicEditor::edit_entries(const std::string& topic, const std::function<void()>& edit) {
  const ScopeExit ending([&] { summary_.reset(); });
  summary_ = summarize(directory_);
  if (!summary_) return edit();
  const auto count_partitions = [&] {
    return std::ssize(probe_partitions(directory_, topic, count_in_file(directory_, topic).value_or(0)));
  };
  const int64_t before = count_partitions();
  DirectorySummary::withdraw(*lock_file_);
  edit();
  if (!summary_) return;

  const int64_t added = count_partitions() - before;
  const FileInfo now = directory_.fs().info(directory_.path()).value_or(FileInfo());
  // Somebody may have brought a partition by hand meanwhile.
  if (now.id != summary_->stamp.id || (now.links > 1 && now.links != summary_->stamp.links + added)) return;
  const bool is_deleted = !directory_.fs().exists(directory_.topic_file(topic));
  DirectorySummary{FileStamp::of(now), now.cache_stamp, summary_->partition_count + added,
                   is_deleted ? DirectorySummary::new_lineage() : summary_->lineage}
      .store(*lock_file_);
}

void TopicEditor::check(std::string_view name, const TopicChange& change) {
  check_topic_name(name);
  normalize_settings(change.set);
  if (change.partitions && (*change.partitions < 1 || *change.partitions > max_partitions)) {
    fail(ErrorCode::invalid_argument, "a topic has 1 to {} partitions, not {}", max_partitions,
         *change.partitions);
  }
}

Topic TopicEditor::create(std::string_view name, const TopicChange& change) {
  check(name, change);
  check_name_is_free(directory_, name);
  check_takes_new_partitions(directory_, name);
  if (is_half_deleted(directory_, name)) {
    remove(name);
    return create(name, change);  // Another editor may have taken the name meanwhile.
  }
  Topic topic{.name = std::string(name), .id = new_topic_id()};
  topic.set_partition_count(change.partitions.value_or(directory_.default_partition_count()));
  apply_change(change, SettingScope::topic, topic.settings);
  edit_entries(topic.name, [&] {
    record_age_of_directory();
    announce_partitions(directory_, name, 0);
    store(topic, change.audience);
  });
  tell_if_closed_to_group(topic, change.audience);
  return topic;
}

void TopicEditor::check_name_is_free(const LogDirectory& directory, std::string_view name) {
  for (const std::string& other : rivals_of(directory, name)) {
    if (other == name)
      fail(ErrorCode::already_exists, "the topic {} already exists in {}", name, directory.path());
    if (collide(other, name)) {
      fail(ErrorCode::invalid_argument,
           "the name {} collides with the topic {}: Kafka does not tell '.' from '_'", name, other);
    }
  }
}

void TopicEditor::check_takes_new_partitions(const LogDirectory& directory, std::string_view name) {
  if (!directory.belongs_to_kafka()) return;
  fail(ErrorCode::not_permitted,
       "{} is a Kafka broker's directory, and Kafka would rename a new partition of {} to -stray and never "
       "serve it; create that through Kafka, or use another directory",
       directory.path(), name);
}

void TopicEditor::check_before_opening(const LogDirectory& directory, std::string_view name) {
  if (!is_kafka_running(directory.fs(), directory.path())) check_takes_new_partitions(directory, name);
}

Topic TopicEditor::alter(std::string_view name, const TopicChange& change) {
  check(name, change);
  Topic topic = directory_.topic(name);
  if (!topic.has_policy) {
    if (!change.set.contains("cleanup.policy")) {
      fail(ErrorCode::invalid_argument,
           "{} has no klog settings, and with any it would fall under the default retention; set "
           "cleanup.policy too",
           name);
    }
    if (topic.partition_count() != std::ssize(topic.partitions)) {
      fail(ErrorCode::unsupported, "{} holds only some partitions of {}, so it cannot hold its settings",
           directory_.path(), name);
    }
    topic.has_policy = true;
    if (topic.id.empty()) topic.id = new_topic_id();
  }
  if (change.partitions && *change.partitions < topic.partition_count()) {
    fail(ErrorCode::invalid_argument, "{} has {} partitions, and none can be taken away", name,
         topic.partition_count());
  }
  if (name == offsets_topic && change.partitions > topic.partition_count())
    fail(ErrorCode::invalid_argument, "with more partitions in {}, groups would not find their offsets",
         name);
  if (name == transaction_state_topic && change.partitions > topic.partition_count())
    fail(ErrorCode::invalid_argument,
         "with more partitions in {}, transactions would not find their decisions", name);
  if (change.partitions > topic.partition_count()) check_takes_new_partitions(directory_, name);
  const int32_t old_count = topic.partition_count();
  topic.set_partition_count(change.partitions.value_or(old_count));
  topic.copied ? change_copy(topic, change) : apply_change(change, SettingScope::topic, topic.settings);
  edit_entries(topic.name, [&] {
    if (topic.partition_count() > old_count) announce_partitions(directory_, name, old_count);
    store(topic);
  });
  return topic;
}

/// On a copy, the source's value takes the place of one that is unset. A promoted topic has no source.
void TopicEditor::change_copy(Topic& topic, const TopicChange& change) const {
  CopiedSettings copied = topic.copied.value();
  apply_change(change, SettingScope::topic, copied.set_here);
  if (!directory_.is_copy(topic))
    apply_change({.unset = change.unset}, SettingScope::topic, copied.of_source);
  set_copied_settings(topic, std::move(copied));
}

void TopicEditor::alter_defaults(const TopicChange& change) {
  const TopicChange wanted = as_change_of_defaults(change);
  DirectoryDefaults defaults = defaults_to_edit();
  apply_change(wanted, SettingScope::directory, defaults.lasting);
  for (const std::string& name : wanted.unset) defaults.of_server.erase(name);
  for (const auto& [name, value] : wanted.set) defaults.of_server.erase(name);
  store(defaults);
}

void TopicEditor::store_server_defaults(const Properties& configured) {
  store(defaults_to_edit().after_server_start(configured));
}

DirectoryDefaults TopicEditor::defaults_to_edit() const {
  return directory_.is_new() ? DirectoryDefaults() : directory_.stored_defaults();
}

void TopicEditor::store(const DirectoryDefaults& defaults) {
  replace_whole_file(directory_.fs(), directory_.entry(file_name::defaults), encode_defaults_file(defaults));
}

/// Writes klog.defaults before a topic is added, since afterwards only that file tells a new directory from
/// one of klog 0.1.0. An old directory gets the file in the version that 0.1.0 reads. A node gets the file
/// from its cluster.
void TopicEditor::record_age_of_directory() {
  const Path path = directory_.entry(file_name::defaults);
  if (directory_.fs().exists(path) || directory_.is_cluster_node()) return;
  replace_whole_file(directory_.fs(), path, encode_cluster_defaults(defaults_to_edit().lasting));
}

/// A partition is no more readable than its topic's first.
Audience TopicEditor::audience_of_new_partition(const Topic& topic, Audience wanted) const {
  if (is_coordinator_topic(topic.name)) return wanted;
  // The second stands in for a first one that is lost.
  for (const int32_t number : {0, 1}) {
    const auto first = directory_.fs().permissions(directory_.partition({topic.name, number}).directory());
    if (!first) continue;
    wanted.limit_to(*first, R_OK | X_OK);
    break;
  }
  return wanted;
}

/// Gives a notice if the new topic is closed to the directory's group, since a server that is only a member
/// of the group could not serve it.
void TopicEditor::tell_if_closed_to_group(const Topic& topic, const Audience& audience) const {
  const auto home = audience.is_everybody() ? std::nullopt : directory_.fs().permissions(directory_.path());
  if (!home || (home->mode & S_IWGRP) == 0 || (audience.bits_to_withhold(home->group) & S_IRWXG) == 0) return;
  notify_(
      fmt::format("the new topic {} is closed to the group of {}, which may not read its source; to share "
                  "it, run chmod -R g+rwX on the directories of its partitions",
                  topic.name, directory_.path()));
}

void TopicEditor::store(const Topic& topic, const Audience& audience) {
  replace_whole_file(directory_.fs(), directory_.topic_file(topic.name), encode_topic_file(topic));
  make_missing_partitions(topic, audience);
}

void TopicEditor::make_announced_partitions(const Topic& topic, const Audience& audience) {
  if (first_announced_partition(directory_, topic.name))
    edit_entries(topic.name, [&] { make_missing_partitions(topic, audience); });
}

void TopicEditor::make_missing_partitions(const Topic& topic, const Audience& audience) {
  const auto first = first_announced_partition(directory_, topic.name);
  if (!first) return;
  FileSystem& fs = directory_.fs();
  const Audience readers = audience_of_new_partition(topic, audience);
  for (int32_t number = *first; number < topic.partition_count(); ++number)
    fs.make_directory_for(directory_.partition({topic.name, number}).directory(), readers);
  fs.sync_directory(directory_.path());
  // A partition's first writer syncs the log directory, so no power cut brings the mark back over records.
  forget_announced_partitions(directory_, topic.name);
}

void TopicEditor::adopt(const Topic& topic) {
  check_topic_name(topic.name);
  if (is_half_deleted(directory_, topic.name)) remove(topic.name);
  record_age_of_directory();
  const Path path = directory_.topic_file(topic.name);
  std::string text = encode_topic_file(topic);
  if (directory_.is_cluster_node()) text = seal_settings_file(text);
  if (read_whole_file(directory_.fs(), path, OpenMode::read_through_link) == text) return;
  const int32_t old_count = count_in_file(directory_, topic.name).value_or(0);
  edit_entries(topic.name, [&] {
    if (topic.partition_count() > old_count) announce_partitions(directory_, topic.name, old_count);
    replace_whole_file(directory_.fs(), path, text);
  });
}

void TopicEditor::remove_partition(const TopicPartition& id) {
  const PartitionDirectory partition = directory_.partition(id);
  const auto doomed = directory_.fs().exists(partition.directory()) ? doom(partition) : std::nullopt;
  directory_.fs().sync_directory(directory_.path());
  // Without a directory, this may be the second attempt.
  doomed ? remove_trees({*doomed}) : remove_doomed();
}

void TopicEditor::complete(const Topic& topic, int32_t partition, const Audience& audience) {
  const Topic current = directory_.topic(topic.name);
  if (current.id != topic.id) fail(ErrorCode::not_found, "the topic {} was deleted", topic.name);
  const PartitionDirectory place = directory_.partition({topic.name, partition});
  if (const auto lost = find_lost_directory(place))
    fail(ErrorCode::damaged, "{}: {}; bring it back, or run klog-check --repair", lost->file, lost->cause);
  make_announced_partitions(current, audience);
  if (directory_.fs().exists(place.directory())) return;
  if (!is_coordinator_topic(topic.name)) check_takes_new_partitions(directory_, topic.name);
  edit_entries(topic.name, [&] {
    directory_.fs().make_directory_for(place.directory(), audience_of_new_partition(topic, audience));
    if (is_coordinator_topic(topic.name)) note_used_partition(directory_, topic, partition);
  });
}

void TopicEditor::replace_lost(const TopicPartition& id, Offset next_offset) {
  FileSystem& fs = directory_.fs();
  const PartitionDirectory partition = directory_.partition(id);
  if (!find_lost_directory(partition)) return;
  // Under this name, the next deletion of a topic removes what a crash leaves.
  const Path draft = directory_.entry(doomed_partition_name(id));
  fs.make_directory_for(draft, audience_of_new_partition(directory_.topic(id.topic), {}));
  if (next_offset > Offset(0)) fs.open(Segment(draft, next_offset).log, OpenMode::create);
  fs.sync_directory(draft);
  fs.rename(draft, partition.directory());
  fs.sync_directory(directory_.path());
}

void TopicEditor::checkpoint_log_start(const TopicPartition& id, Offset start) {
  FileSystem& fs = directory_.fs();
  const Path path = directory_.entry(file_name::log_start_checkpoint);
  const std::string text = read_whole_file(fs, path, OpenMode::read_through_link).value_or("");
  OffsetCheckpoint starts = parse_file(path, [&] { return parse_offset_checkpoint(text); });
  if (starts[id] >= start) return;
  starts[id] = start;
  replace_whole_file(fs, path, encode_offset_checkpoint(starts));
}

void TopicEditor::remove(std::string_view name) {
  check_topic_name(name);
  const std::string topic(name);
  edit_entries(topic, [&] { remove_entries(topic); });
}

void TopicEditor::remove_entries(const std::string& name) {
  FileSystem& fs = directory_.fs();
  const Path mark = deletion_mark(directory_, name);
  const bool is_node = directory_.is_cluster_node();
  // Without a count, a listing finds the partitions, so that a topic whose file is damaged can be deleted
  // too.
  const auto count = summary_ || is_node ? count_in_file(directory_, name) : std::nullopt;
  // Without the deletion mark, a crash could leave the topic with some partitions empty, which would give out
  // their offsets again. A node needs no mark: its cluster remembers the deletion, and knows the topic by the
  // id in its file.
  if (fs.exists(directory_.topic_file(name)) && !is_node) {
    fs.rename(directory_.topic_file(name), mark);
    fs.sync_directory(directory_.path());
  }
  const std::vector<int32_t> partitions =
      count ? probe_partitions(directory_, name, *count) : listed_partitions(directory_, name);
  if (partitions.empty() && !fs.exists(mark) && !fs.exists(directory_.topic_file(name)))
    directory_.topic(name);

  const auto files_of_topic = [&] {
    return std::pair(FileStamp::of(fs, mark).id, FileStamp::of(fs, directory_.topic_file(name)).id);
  };
  const auto files = files_of_topic();
  std::vector<Path> doomed;
  for (const int32_t number : partitions) {
    const PartitionDirectory partition = directory_.partition({name, number});
    if (!fs.exists(partition.directory())) {
      fs.remove(partition.directory());  // It is a link that leads nowhere.
    } else if (auto path = doom(partition)) {
      doomed.push_back(std::move(*path));
    }
    // Another editor has finished the deletion, and the name may be a new topic's by now.
    if (files_of_topic() != files) return remove_doomed();
  }

  // The partitions go first: left without the file, they would come back as a topic.
  fs.sync_directory(directory_.path());
  fs.remove(directory_.topic_file(name));
  forget_announced_partitions(directory_, name);
  fs.remove(mark);
  count ? remove_trees(doomed) : remove_doomed();
}

void TopicEditor::remove_doomed() {
  std::vector<Path> doomed;
  for (const DirectoryEntry& entry : directory_.fs().list(directory_.path())) {
    if (is_doomed_partition_name(entry.name)) doomed.push_back(directory_.entry(entry.name));
  }
  remove_trees(doomed);
}

void TopicEditor::remove_trees(const std::vector<Path>& doomed) {
  for (const Path& path : doomed) directory_.fs().remove_tree(path);
  directory_.fs().sync_directory(directory_.path());
}

/// Renames the partition's directory for deletion. Whoever takes one of its locks afterwards finds that it
/// has gone. Returns the new path, or nothing if the directory has been removed already.
std::optional<Path> TopicEditor::doom(const PartitionDirectory& partition) {
  FileSystem& fs = directory_.fs();
  const auto lock_partition = [&](PartitionAccess& access, PartitionLock which) {
    if (auto free = access.try_lock(which)) return std::move(*free);
    lock_.reset();
    summary_.reset();
    return access.lock(which);
  };
  std::optional<Path> doomed;
  // Another editor may have removed the partition while this one waited.
  unless_error(ErrorCode::not_found, [&] {
    PartitionAccess access(partition, claim_, notify_);
    const FileLock maintaining = lock_partition(access, PartitionLock::maintenance);
    const FileLock writing = lock_partition(access, PartitionLock::write);
    const Path path = directory_.entry(doomed_partition_name(partition.id()));
    if (unless_error(ErrorCode::unsupported, [&] { fs.rename(partition.directory(), path); })) {
      doomed = path;
      return;
    }
    // An overlay file system renames no directory of its lower layer. Writers wait until the lock file goes.
    for (const DirectoryEntry& entry : fs.list(partition.directory())) {
      if (entry.type == FileType::file && entry.name != file_name::lock)
        fs.remove(partition.directory() / entry.name);
    }
    fs.remove_tree(partition.directory());
  });
  if (!lock_) lock_topics();
  return doomed;
}

}  // namespace klog
