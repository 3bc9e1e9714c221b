#include "libklog/metadata/directory/directory_store.h"

#include "libklog/base/shell_word.h"
#include "libklog/group/topic_removal.h"
#include "libklog/metadata/store/name_collision.h"
#include "libklog/metadata/store/replication_gauges.h"
#include "libklog/storage/fs/whole_files.h"
#include "libklog/storage/topic/document.h"
#include "libklog/storage/topic/node_file.h"

namespace klog {

DirectoryStore::DirectoryStore(LogDirectory directory, DirectoryCache& cache,
                               const Properties& configured_defaults, Notify log)
    : directory_(std::move(directory)), cache_(cache), log_(std::move(log)) {
  if (const auto node = NodeFile::read(directory_)) {
    fail(ErrorCode::invalid_argument, "{} is broker {} of a cluster; give --id {} and --zookeeper",
         directory_.path(), node->broker, node->broker);
  }
  take_defaults(configured_defaults);
}

/// It needs to write only if the defaults change, so that a server starts on a full disk.
void DirectoryStore::take_defaults(const Properties& configured) const {
  const auto store = [&] { editor().store_server_defaults(configured); };
  const DirectoryDefaults before = directory_.stored_defaults();
  const DirectoryDefaults after = before.after_server_start(configured);
  if (after != before) {
    store();
  } else if (directory_.is_new()) {
    unless_error(ErrorCode::no_space, store);
  }
  for (const auto& [name, value] : before.of_server) {
    if (configured.contains(name)) continue;
    log_(fmt::format("the default {}={} of an earlier start {}", name, value,
                     !after.of_server.contains(name)
                         ? "has lapsed"
                         : fmt::format("stays, or something would be deleted sooner; to drop it, run "
                                       "klog-topic alter {} --defaults --unset {}",
                                       shell_path(directory_.path().native()), name)));
  }
}

TopicEditor DirectoryStore::editor() const {
  refuse_on_cluster_node(directory_);
  return TopicEditor(directory_, log_);
}

void DirectoryStore::check_can_hold(int64_t replicas, const Placements& placements) {
  if (placements.empty() && replicas != 1)
    refuse(KafkaError::invalid_replication_factor, "{} replicas were asked for, and there is 1 broker",
           replicas);
  const BrokerId self = cache_.roster()->self.id;
  for (const BrokerIds& brokers : placements) {
    if (brokers != BrokerIds{self})
      refuse(KafkaError::invalid_replica_assignment, "the only broker is {}", self);
  }
}

void DirectoryStore::check_name_is_free(const std::string& name) { check_name_is_unique(directory_, name); }

void DirectoryStore::create_topic(const std::string& name, const TopicChange& change,
                                  const Placements& /*placements*/) {
  TopicEditor excluding_others = editor();
  try {
    excluding_others.create(name, change);
  } catch (const Error&) {
    check_name_is_unique(directory_, name);  // Another topic may have come since the caller's check.
    throw;
  }
}

void DirectoryStore::alter_topic(const std::string& name, const TopicChange& change,
                                 const Placements& /*placements*/) {
  editor().alter(name, change);
}

void DirectoryStore::remove_topic(const std::string& name) {
  remove_topic_and_offsets(directory_, name, log_);
  cache_.refresh(name);
}

void DirectoryStore::edit_document(std::string_view name, const DocumentEdit& edit) {
  const TopicEditor excluding_others = editor();
  const std::string before = read_whole_file(directory_.fs(), directory_.entry(name)).value_or("");
  if (const std::string after = edit(before); after != before) store_document(directory_, name, after);
}

void DirectoryStore::show(MetricsPage& page) { ReplicationGauges().show(page); }

}  // namespace klog
