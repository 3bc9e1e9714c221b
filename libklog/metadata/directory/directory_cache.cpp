#include "libklog/metadata/directory/directory_cache.h"

#include "libklog/base/endian.h"
#include "libklog/base/tasks/condition.h"
#include "libklog/base/timestamp.h"
#include "libklog/format/file_names.h"
#include "libklog/storage/topic/directory_listing.h"
#include "libklog/storage/topic/directory_summary.h"

namespace klog {
namespace {

/// Changes to the directory come in bursts, and one review after each burst is enough.
constexpr Duration review_delay{1000};
/// For so long, an unchanged log directory vouches for a topic's own files.
constexpr Duration check_life{1000};
/// A review looks at every topic. A rest in proportion keeps its share of the CPU the same for any number.
constexpr Duration rest_per_topic{1};

/// The cluster's id is made from the directory's identity, so that it needs no room on a full disk.
std::shared_ptr<const BrokerRoster> roster_of_one(const LogDirectory& directory, BrokerId self) {
  const FileId id = directory.fs().info(directory.path()).value_or(FileInfo()).id;
  Uuid uuid;
  store_big_endian(uuid.bytes.data(), id.born.time_since_epoch().count());
  store_big_endian(uuid.bytes.data() + sizeof(int64_t), id.inode + 1);
  const BrokerRecord record{.id = self, .phase = BrokerRecord::Phase::serving};
  return std::make_shared<BrokerRoster>(BrokerRoster{uuid.text(), record, self, {{self, record}}, {self}});
}

/// Kafka's topics and copies have the epochs of the cluster that they come from.
bool has_foreign_epochs(const Topic& topic, const PartitionDirectory& first) {
  PartitionState state;
  best_effort("whoever uses that partition meets the error again", [&] { state = first.state(); });
  return !topic.has_policy || first.belongs_to_kafka() || !state.topic_id.empty() ||
         state.role == Role::follower || state.leader_epoch > LeaderEpoch(0);
}

std::array<std::string, 2> possible_ids_of(const Topic& topic) {
  return {Uuid::parse(topic.id).text(), Uuid::stand_in_for(topic.name).text()};
}

}  // namespace

DirectoryCache::DirectoryCache(LogDirectory directory, BrokerId self, Executor& background)
    : directory_(std::move(directory)),
      roster_(roster_of_one(directory_, self)),
      reviewer_(background, [this] { return review(); }) {}

std::shared_ptr<const TopicMetadata> DirectoryCache::find(const std::string& name) {
  MovePatience patience;
  return look_up(name, &patience);
}

std::map<std::string, std::string> DirectoryCache::names_of(const std::vector<std::string>& ids) {
  std::map<std::string, std::string> names;
  bool has_looked = false;
  const auto take_name = [&](const std::string& id) {
    best_effort("a topic that cannot be read has no known id", [&] {
      if (const auto topic = find_known_by_id(id)) names[id] = topic->topic.name;
    });
  };
  for (const std::string& id : ids) {
    take_name(id);
    if (names.contains(id) || std::exchange(has_looked, true)) continue;
    look_up_all();
    take_name(id);
  }
  return names;
}

Uuid DirectoryCache::id_of(const TopicMetadata& topic) {
  const auto is_twin = [&](const std::string& name) {
    if (name == topic.topic.name) return false;
    std::shared_ptr<const TopicMetadata> other;
    best_effort("a topic that cannot be read has no known id", [&] { other = find(name); });
    return other && other->topic.id == topic.topic.id;
  };
  const Uuid own = Uuid::parse(topic.topic.id);
  if (own != Uuid() && std::ranges::none_of(names_under(own.text()), is_twin)) return own;
  return Uuid::stand_in_for(topic.topic.name);
}

std::shared_ptr<const TopicMetadata> DirectoryCache::find_known_by_id(const std::string& id) {
  if (id.empty()) return nullptr;
  const Uuid wanted = Uuid::parse(id);
  for (const std::string& name : names_under(id)) {
    auto topic = find(name);
    if (topic && id_of(*topic) == wanted) return topic;
  }
  return nullptr;
}

/// The entries may be out of date.
std::vector<std::string> DirectoryCache::names_under(const std::string& id) {
  std::vector<std::string> names;
  const std::lock_guard guard(mutex_);
  for (auto at = names_by_id_.lower_bound({id, ""}); at != names_by_id_.end() && at->first == id; ++at)
    names.push_back(at->second);
  return names;
}

void DirectoryCache::look_up_all() {
  const Check check = begin_check();
  if (const std::lock_guard guard(mutex_); all_topics_.still_holds(check)) return;
  for (const std::string& name : topic_names())
    best_effort("whoever asks for the topic meets the error again", [&] { find(name); });
  const std::lock_guard guard(mutex_);
  all_topics_ = check;
}

int64_t DirectoryCache::partition_count() {
  const auto summary = DirectorySummary::find(directory_.fs(), directory_.path());
  return summary ? summary->partition_count : directory_.listing()->partition_count;
}

DirectoryCache::Check DirectoryCache::begin_check() const {
  const Deadline now = steady_now();
  const auto time = wall_clock();
  Check check{stamp_of(directory_.path()), generation_, now};
  if (check.directory.is_settled_at(time)) check.expires += check_life;
  return check;
}

std::shared_ptr<const TopicMetadata> DirectoryCache::look_up(const std::string& name,
                                                             MovePatience* patience) {
  if (!is_topic_name(name)) return nullptr;
  const Check check = begin_check();
  Entry entry;
  {
    const std::lock_guard guard(mutex_);
    if (const auto known = entries_.find(name); known != entries_.end()) {
      if (known->second.check.still_holds(check)) return known->second.topic;
      entry = known->second;
    }
  }

  std::array files{stamp_of(directory_.topic_file(name)), stamp_of(directory_.entry(file_name::defaults)),
                   stamp_of(directory_.partition({name, 0}).directory() / file_name::state)};
  if (files[0] == FileStamp()) files[0] = check.directory;  // A topic of Kafka's has only its partitions.
  // After a wait in read() the stamps are out of date, which only makes the next call read the topic again.
  if (!entry.topic || entry.files != files) entry.topic = read(name, entry.topic.get(), patience);
  keep(name, {files, check, entry.topic});
  return entry.topic;
}

std::shared_ptr<const TopicMetadata> DirectoryCache::read(const std::string& name,
                                                          const TopicMetadata* before,
                                                          MovePatience* patience) const {
  auto topic = directory_.find_topic(name);
  const auto is_missing = [&] {
    if (before == nullptr) return !topic && !directory_.fs().exists(directory_.path());
    return !topic || (before->topic.has_policy && !topic->has_policy);
  };
  while (patience != nullptr && is_missing() && patience->lasts()) {
    const bool is_last_look = !may_be_moving(directory_.fs(), directory_.path());
    if (!is_last_look) pause_for(MovePatience::interval);
    topic = directory_.find_topic(name);
    if (is_last_look) break;
  }
  if (!topic) return nullptr;

  const BrokerId self = roster_->self.id;
  const PartitionRecord each{
      .replicas = {self},
      .leader = self,
      .epoch = LeaderEpoch(has_foreign_epochs(*topic, directory_.partition({name, 0})) ? -1 : 0),
      .in_sync = {self}};
  return std::make_shared<TopicMetadata>(
      TopicMetadata{*topic, directory_.settings_of(*topic),
                    std::make_shared<TopicRecord>(TopicRecord{name, topic->id, topic->settings, {each}}),
                    flush_period_of(topic->settings, directory_.defaults())});
}

void DirectoryCache::keep(const std::string& name, const Entry& found) {
  std::unique_lock guard(mutex_);
  const auto known = entries_.extract(name);
  const bool is_same = known && known.mapped().topic == found.topic;
  if (known && !is_same) {
    for (const std::string& id : possible_ids_of(known.mapped().topic->topic)) names_by_id_.erase({id, name});
  }
  if (found.topic) entries_.emplace(name, found);
  if (found.topic && !is_same) {
    for (const std::string& id : possible_ids_of(found.topic->topic)) names_by_id_.emplace(id, name);
  }
  guard.unlock();
  if (!known || is_same) return;
  const std::string& old_id = known.mapped().topic->topic.id;
  MetadataDelta delta{.topics = {name}};
  if (!found.topic || found.topic->topic.id != old_id) delta.deleted_topics = {old_id};
  tell_listeners(delta);
}

void DirectoryCache::directory_has_changed() {
  look_again();
  Deadline idle = no_deadline;
  if (review_due_.compare_exchange_strong(idle, deadline_after(review_delay))) reviewer_.wake();
}

Deadline DirectoryCache::review() {
  if (const Deadline due = std::max(review_due_.load(), reviewer_rests_until_); !has_passed(due)) return due;
  review_due_ = no_deadline;
  const auto summary = DirectorySummary::find(directory_.fs(), directory_.path());
  if (summary && summary->lineage == reviewed_lineage_) return no_deadline;
  const std::vector<std::string> listed = directory_.topic_names();
  std::vector<std::string> to_check;
  {
    const std::lock_guard guard(mutex_);
    for (const auto& [name, entry] : entries_) {
      // Only klog's topics can have been made anew meanwhile.
      if (entry.topic->topic.has_policy || !std::ranges::binary_search(listed, name))
        to_check.push_back(name);
    }
  }
  MovePatience patience;
  for (const std::string& name : to_check)
    best_effort("whoever asks for the topic meets the error again", [&] { look_up(name, &patience); });
  reviewed_lineage_ = summary ? std::optional(summary->lineage) : std::nullopt;
  reviewer_rests_until_ = deadline_after(rest_per_topic * std::ssize(listed));
  return no_deadline;
}

}  // namespace klog
