#include "libklog/metadata/cluster/cluster_metadata_store.h"

#include <ranges>

#include "libklog/format/file_names.h"
#include "libklog/format/transaction_state.h"
#include "libklog/group/offset_store.h"
#include "libklog/metadata/model/placement.h"
#include "libklog/metadata/store/replication_gauges.h"
#include "libklog/protocol/api_error.h"
#include "libklog/storage/transaction/state_topic.h"

namespace klog {
namespace {

constexpr Duration change_patience{5000};
constexpr Duration change_retry_pause{100};

}  // namespace

ClusterMetadataStore::ClusterMetadataStore(ClusterMember& member, ClusterCache& cache, BrokerId self,
                                           Executor& admin, AwaitApplied await_applied)
    : member_(member),
      cache_(cache),
      self_(self),
      await_applied_(std::move(await_applied)),
      catching_up_(admin, [this] { return member_.catch_up(); }),
      confirming_(admin, [this] { return member_.confirm(); }) {}

/// Runs `change` on ZooKeeper, again after a lost connection, and waits until the cache shows it.
void ClusterMetadataStore::publish(const std::function<void(const ClusterStore&)>& change) {
  const Deadline deadline = deadline_after(change_patience);
  while (true) {
    try {
      if (!member_.status().has_joined)
        throw RetriableError(fmt::format("broker {} is not in its cluster now", self_));
      change(member_.store());
      break;
    } catch (const RetriableError&) {
      if (has_passed(deadline)) throw;
      pause_for(change_retry_pause);
    }
  }
  catch_up();
}

/// Like publish(), and waits until this node has acted on the change.
void ClusterMetadataStore::write(const std::function<void(const ClusterStore&)>& change) {
  publish(change);
  await_applied_(deadline_after(change_patience));
}

void ClusterMetadataStore::grow(TopicRecord& topic, const TopicChange& change, Placements placements,
                                const ClusterView& view) {
  const int32_t more = change.partitions.value_or(0) - static_cast<int32_t>(topic.partitions.size());
  if (more <= 0) return;
  if (change.partitions > max_cluster_partitions)
    refuse(KafkaError::invalid_partitions, "a cluster's topic has at most {} partitions",
           max_cluster_partitions);
  // A topic that has got fewer than the usual replicas, as brokers were down, gets the rest when they are
  // back.
  std::optional<int32_t> wanted =
      change.replicas || !placements.empty() ? std::nullopt : std::optional(usual_replicas);
  int64_t replicas = change.replicas.value_or(usual_replica_count(view.serving_brokers()));
  std::optional initial = static_cast<int32_t>(replicas);
  if (!topic.partitions.empty()) {
    initial = topic.partitions[0].initial_replicas;
    wanted = placements.empty() ? topic.partitions[0].wanted_replicas : std::nullopt;
    replicas = std::ssize(topic.partitions[0].destination());
  }
  if (placements.empty()) {
    check_replica_count(replicas, view.serving_brokers());  // A broker may have gone meanwhile.
    placements = place_partitions(view, more, static_cast<int32_t>(replicas));
  }
  const ReplicationRules rules = topic.rules(cache_.defaults());
  for (const BrokerIds& brokers : placements | std::views::take(more)) {
    PartitionRecord record = fresh_partition(brokers, rules);
    record.wanted_replicas = wanted;
    if (wanted) record.initial_replicas = initial;
    topic.partitions.push_back(std::move(record));
  }
}

/// Waits for the leaders of new partitions, so that the client's first write finds them.
void ClusterMetadataStore::await_leaders(std::vector<std::string> names) {
  member_.await(
      [&](const ClusterMember::Status& now) {
        for (; !names.empty(); names.pop_back()) {
          const auto topic = now.view->topics.get(names.back());
          if (topic && std::ranges::any_of(topic->partitions, &PartitionRecord::is_new)) return false;
        }
        return true;
      },
      deadline_after(change_patience));
}

void ClusterMetadataStore::check_name_is_free(const std::string& name) {
  if (const auto other = cache_.namesake_of(name); other && other != name) {
    refuse(KafkaError::invalid_topic,
           "the name {} collides with the topic {}: Kafka does not tell '.' from '_'", name, *other);
  }
}

void ClusterMetadataStore::create_topic(const std::string& name, const TopicChange& change,
                                        const Placements& placements) {
  if (const auto failure = create_topics({{name, change, placements}}).front())
    std::rethrow_exception(failure);
}

std::vector<std::exception_ptr> ClusterMetadataStore::create_topics(const std::vector<NewTopic>& topics) {
  std::vector<std::exception_ptr> failures;
  if (topics.empty()) return failures;
  try {
    failures = publish_topics(topics);
  } catch (const Error& error) {
    // A topic that is too large for ZooKeeper must not take the others with it.
    if (error.code() == ErrorCode::too_large && topics.size() > 1)
      return MetadataStore::create_topics(topics);
    failures.assign(topics.size(), std::current_exception());
  }
  std::vector<std::string> created;
  for (size_t i = 0; i < topics.size(); ++i) {
    if (!failures[i]) created.push_back(topics[i].name);
  }
  if (created.empty()) return failures;
  await_applied_(deadline_after(change_patience));
  await_leaders(std::move(created));
  return failures;
}

/// Places the topics one after the other, and writes them together.
std::vector<std::exception_ptr> ClusterMetadataStore::publish_topics(const std::vector<NewTopic>& topics) {
  const std::lock_guard one_at_a_time(creation_);
  catch_up();
  ClusterView view = *cache_.view();
  std::vector<std::exception_ptr> failures;
  std::vector<TopicRecord> records;
  for (const NewTopic& wanted : topics) {
    failures.push_back(thrown_by([&] {
      TopicEditor::check(wanted.name, wanted.change);
      TopicRecord topic{wanted.name, new_topic_id(), normalize_settings(wanted.change.set)};
      grow(topic, wanted.change, wanted.placements, view);
      MetadataDelta unused;
      view.put_topic(std::make_shared<const TopicRecord>(topic), unused);
      records.push_back(std::move(topic));
    }));
  }
  if (records.empty()) return failures;
  std::vector<bool> outcomes;
  publish([&](const ClusterStore& store) { outcomes = store.try_create_topics(records); });
  for (size_t i = 0, written = 0; i < topics.size(); ++i) {
    if (failures[i] || outcomes[written++]) continue;
    failures[i] = thrown_by([&] {
      check_name_is_free(topics[i].name);
      fail_for_taken_name(topics[i].name);
    });
  }
  return failures;
}

void ClusterMetadataStore::alter_topic(const std::string& name, const TopicChange& change,
                                       const Placements& placements) {
  const std::string id = cache_.get(name)->topic.id;
  write([&](const ClusterStore& store) {
    store.edit_topic(id, [&](TopicRecord& topic) {
      if (topic.is_deleted) return false;
      apply_change(change, SettingScope::topic, topic.settings);
      grow(topic, change, placements, *cache_.view());
      return true;
    });
  });
  await_leaders({name});
}

void ClusterMetadataStore::remove_topic(const std::string& name) {
  const std::string id = cache_.get(name)->topic.id;
  write([&](const ClusterStore& store) { store.edit_topic(id, &TopicRecord::mark_deleted); });
}

void ClusterMetadataStore::alter_defaults(const TopicChange& change) {
  edit_document(file_name::defaults,
                [&](const std::string& stored) { return edit_defaults_file(stored, change); });
}

void ClusterMetadataStore::edit_document(std::string_view name, const DocumentEdit& edit) {
  write([&](const ClusterStore& store) { store.edit_document(name, edit); });
}

std::shared_ptr<const TopicMetadata> ClusterMetadataStore::find_or_create(std::string_view topic,
                                                                          TopicChange (*settings)()) {
  const std::string name(topic);
  const auto create = [&] { create_topic(name, settings(), {}); };
  if (!cache_.find(name) && !unless_error(ErrorCode::already_exists, create)) catch_up();
  return cache_.get(name);
}

BrokerId ClusterMetadataStore::coordinator_of(const std::string& group) {
  const auto topic = find_or_create(offsets_topic, offsets_topic_settings);
  return topic->partition(offsets_partition_of(group, topic->topic.partition_count())).leader;
}

BrokerId ClusterMetadataStore::transaction_coordinator_of(const std::string& id) {
  const auto topic = find_or_create(transaction_state_topic, transaction_topic_settings);
  return topic->partition(transaction_partition_of(id, topic->topic.partition_count())).leader;
}

MetadataStore::ClusterState ClusterMetadataStore::cluster_state() {
  const bool is_current = member_.confirm();
  if (member_.status().awaits_recovery)
    refuse(KafkaError::invalid_request, "ZooKeeper has lost the cluster's data; run klog-cluster recover");
  return {cache_.view(), is_current};
}

void ClusterMetadataStore::edit_partitions(const PartitionEdits& edits) {
  write([&](const ClusterStore& store) { store.edit_partitions(edits); });
}

void ClusterMetadataStore::remove_member(BrokerId broker) {
  write([&](const ClusterStore& store) { store.set_member(broker, false); });
}

void ClusterMetadataStore::show(MetricsPage& page) {
  const auto status = member_.status();
  const auto view = status.view ? status.view : std::make_shared<ClusterView>();
  const auto one_if = [](bool holds) { return int64_t{holds ? 1 : 0}; };
  page.gauge({"cluster_joined", "1 while this broker is registered, and reaches ZooKeeper."}, {},
             one_if(status.has_joined && status.is_connected));
  page.gauge({"controller", "1 on the controller."}, {},
             one_if(view->controller && view->controller->broker == self_));
  page.gauge({"replicator_running", "1 while klog-replicate runs on this node."}, {},
             one_if(view->brokers.contains(self_) && view->brokers.at(self_).replicates));
  page.gauge({"watched_brokers", "Other brokers to which this one holds a lifeline."}, {},
             member_.watched_brokers());
  ReplicationGauges gauges;
  view->for_each_partition([&](const TopicRecord&, int32_t, const PartitionRecord& record) {
    gauges.offline += one_if(record.leader == no_broker);
    gauges.under_replicated +=
        one_if(record.leader == self_ &&
               (record.in_sync.size() < record.replicas.size() || view->lacks_replicas(record)));
    gauges.below_minimum += one_if(record.leader == self_ && !record.has_enough_in_sync());
  });
  gauges.show(page);
}

}  // namespace klog
