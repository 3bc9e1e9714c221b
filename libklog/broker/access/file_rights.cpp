#include "libklog/broker/access/file_rights.h"

#include <sys/stat.h>
#include <unistd.h>

#include "libklog/format/file_names.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/format/transaction_state.h"

namespace klog {
namespace {

constexpr Duration shortest_memory{100};
/// An answer is kept this many times as long as it took, since a topic may have very many files.
constexpr int memory_per_cost = 100;

std::string_view verb_for(mode_t wanted) {
  if ((wanted & W_OK) != 0) return "write to";
  return (wanted & R_OK) != 0 ? "read" : "enter";
}

}  // namespace

std::string FileRights::user() const {
  if (!account_) return "an unidentified user";
  if (account_->name.empty()) return fmt::format("uid {}", account_->uid);
  return fmt::format("{} (uid {})", account_->name, account_->uid);
}

FileRights::Obstacle FileRights::obstacle_to(AccessOperation operation, ResourceKind kind,
                                             std::string_view name) {
  using enum AccessOperation;
  if (!account_) return "no process of this machine held the connection when it was accepted";
  if (Obstacle obstacle = recall(Need::list)) return obstacle;
  if (kind == ResourceKind::group || kind == ResourceKind::transactional_id) {
    return recall(operation == describe ? Need::read_records : Need::write_records,
                  kind == ResourceKind::group ? offsets_topic : transaction_state_topic);
  }
  if (operation == describe || operation == idempotent_write) return std::nullopt;
  if (operation == create) return recall(Need::add_entries);
  if (kind != ResourceKind::topic || !is_topic_name(name))
    return operation == describe_configs || operation == read ? std::nullopt : recall(Need::replace_entries);

  if (operation == describe_configs) return recall(Need::read_settings, name);
  if (operation == read) return recall(Need::read_records, name);
  if (Obstacle obstacle = recall(Need::write_records, name)) return obstacle;
  return operation == write ? std::nullopt : recall(Need::replace_entries);
}

FileRights::Obstacle FileRights::obstacle_to_reading(std::string_view file) const {
  return examine_with_parents(directory_.entry(file), R_OK);
}

FileRights::Obstacle FileRights::recall(Need need, std::string_view topic) {
  const auto place = static_cast<size_t>(need);
  const Deadline began = steady_now();
  std::unique_lock guard(mutex_);
  if (const auto found = answers_.find(topic);
      found != answers_.end() && began < found->second[place].expires)
    return found->second[place].obstacle;
  guard.unlock();

  Answer answer;
  try {
    answer = examine(need, topic);
  } catch (const Error& error) {
    return error.what();  // What cannot be examined stays closed.
  }
  if (!answer.may_be_kept) return answer.obstacle;
  answer.expires = began + shortest_memory + memory_per_cost * (steady_now() - began);
  guard.lock();
  answers_[std::string(topic)][place] = answer;
  return answer.obstacle;
}

FileRights::Answer FileRights::examine(Need need, std::string_view topic) const {
  const Path& home = directory_.path();
  switch (need) {
    case Need::list: return {examine_with_parents(home, R_OK | X_OK)};
    case Need::read_settings:
      return {examine_with_parents(directory_.topic_file(topic), R_OK),
              directory_.fs().exists(directory_.topic_file(topic))};
    case Need::read_records: return examine_records(topic, R_OK);
    case Need::write_records: return examine_records(topic, R_OK | W_OK);
    default: break;
  }
  const auto found = need == Need::replace_entries ? directory_.fs().permissions(home) : std::nullopt;
  if (found && (found->mode & S_ISVTX) != 0 && found->owner != account_->uid)
    return {fmt::format("that user may not replace the files of others in {}", home)};
  return {examine_file(home, W_OK | X_OK)};
}

FileRights::Answer FileRights::examine_records(std::string_view name, mode_t wanted) const {
  const Topic topic = directory_.find_topic(name).value_or(Topic());
  size_t present = 0;
  for (const int32_t number : topic.partitions) {
    const Path partition = directory_.partition({topic.name, number}).directory();
    if (!directory_.fs().exists(partition)) continue;
    if (Obstacle obstacle = examine_partition(partition, wanted)) return {obstacle};
    ++present;
  }
  // A writer makes the partitions that are missing, which then take the permissions of the log directory.
  const bool is_complete = present > 0 && present == topic.partitions.size();
  return {is_complete ? std::nullopt : examine_file(directory_.path(), wanted), present > 0};
}

FileRights::Obstacle FileRights::examine_partition(const Path& directory, mode_t wanted) const {
  FileSystem& fs = directory_.fs();
  if (Obstacle obstacle = fs.link_target(directory) ? examine_with_parents(directory, wanted | X_OK)
                                                    : examine_file(directory, wanted | X_OK)) {
    return obstacle;
  }
  for (const DirectoryEntry& entry : fs.try_list(directory).value_or(std::vector<DirectoryEntry>())) {
    if (!entry.name.ends_with(suffix::log)) continue;
    if (Obstacle obstacle = examine_file(directory / entry.name, wanted)) return obstacle;
  }
  return std::nullopt;
}

FileRights::Obstacle FileRights::examine_file(const Path& path, mode_t wanted) const {
  const auto found = directory_.fs().permissions(path);
  if (!found || (account_ && found->allow(*account_, wanted))) return std::nullopt;
  return fmt::format("that user may not {} {}", verb_for(wanted), path);
}

FileRights::Obstacle FileRights::examine_with_parents(const Path& path, mode_t wanted) const {
  for (Path step = directory_.fs().real_path(path); step.has_relative_path();) {
    step = step.parent_path();
    if (Obstacle obstacle = examine_file(step, X_OK)) return obstacle;
  }
  return examine_file(path, wanted);
}

}  // namespace klog
