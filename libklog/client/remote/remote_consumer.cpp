#include "libklog/client/remote/remote_consumer.h"

#include "libklog/client/delivery.h"
#include "libklog/client/remote/remote.h"
#include "libklog/format/file_names.h"

namespace klog {
namespace {

constexpr Duration longest_watch{20'000};
constexpr int32_t max_news_bytes = 8 * mib;

}  // namespace

Consumer::Changes RemoteConsumer::poll(const WaitLimit& limit) {
  cluster_.stop_retrying_on(limit.interrupt);
  Changes changes;
  const bool is_first = !has_looked_;
  hold(selected(), changes);
  while (!is_first && changes.empty()) {
    wait(limit, -1, changes);
    if (!changes.empty() || has_passed(limit.deadline) || is_interrupted(limit)) break;
    hold(selected(), changes);
  }
  return changes;
}

const std::vector<TopicPartition>& RemoteConsumer::selected() {
  if (!has_looked_) {
    cluster_.retrying([&] { look_up(); });
    has_looked_ = true;
  } else if (has_passed(look_due_)) {
    try {
      look_up();
      if (cursors_.empty()) outage_ = {};
    } catch (const Setback& setback) {
      look_due_ = cluster_.note(setback, outage_);
    }
  }
  return selected_;
}

void RemoteConsumer::look_up() {
  std::vector<TopicPartition> selected;
  std::set<TopicPartition> seen;
  std::map<std::string, std::string> ids;
  for (const Target& target : targets_) {
    const bool is_directory = target.kind == Target::Kind::directory;
    for (const Topic& topic : cluster_.topics(target)) {
      if (is_directory && options_.skips_internal_topics && is_internal_topic(topic.name)) continue;
      if (topic_ids_.contains(topic.name) && topic_ids_.at(topic.name) != topic.id) {
        if (!is_directory) fail(ErrorCode::not_found, "the topic {} was deleted", topic.name);
        continue;  // Its namesake gets new cursors at the next look.
      }
      ids[topic.name] = topic.id;
      for (const int32_t number : topic.partitions) {
        if (seen.insert({topic.name, number}).second) selected.push_back({topic.name, number});
      }
    }
  }
  selected_ = std::move(selected);
  topic_ids_ = std::move(ids);
  look_due_ = deadline_after(cluster_.options().metadata_age);
}

void RemoteConsumer::hold(const std::vector<TopicPartition>& partitions, Changes& changes) {
  removed_.clear();
  auto before = std::exchange(cursors_, {});
  for (const TopicPartition& id : partitions) {
    if (cursors_.insert(before.extract(id)).inserted) continue;
    const bool may_vanish = std::ranges::count(targets_, id.topic, &Target::topic) == 0;
    auto& cursor = cursors_[id] = std::make_unique<RemoteCursor>(cluster_, id, options_, may_vanish);
    changes.added.push_back(cursor.get());
  }
  for (auto& [id, cursor] : before) {
    changes.removed.push_back(cursor.get());
    removed_.push_back(std::move(cursor));
  }
  if (!changes.empty()) watches_.clear();  // Only hanging up takes a fetch back.
}

void RemoteConsumer::wait(const WaitLimit& limit, int bell, Changes& changes) {
  std::vector<pollfd> descriptors{{bell, POLLIN, 0}};
  WaitLimit until{std::min(limit.deadline, look_due_), limit.interrupt};
  if (!has_passed(retry_due_)) {
    until.deadline = std::min(until.deadline, retry_due_);
    wait_for_any(std::move(descriptors), until);
    return;
  }
  try {
    post_watches();
    for (auto& [broker, watch] : watches_) {
      if (watch.asked.empty()) continue;
      collect(watch, changes);
      watch.link.watch(descriptors, until.deadline);
      if (watch.asked.empty()) until.deadline = Deadline();
    }
    wait_for_any(std::move(descriptors), until);
  } catch (const Setback& setback) {
    watches_.clear();
    look_due_ = retry_due_ = cluster_.note(setback, outage_);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;
    watches_.clear();
    look_due_ = Deadline();  // The next look tells whether the targets can do without the topic.
  }
}

void RemoteConsumer::post_watches() {
  const ClientOptions& options = cluster_.options();
  // After a setback, an answer at once shows that it is over.
  const Duration patience = outage_.began ? Duration(0) : longest_watch;
  const FetchRequest blank{.max_wait_ms = wire_ms(patience),
                           .min_bytes = 1,
                           .max_bytes = max_news_bytes,
                           .only_committed = options_.isolation == Isolation::committed};
  std::map<int32_t, FetchRequest> requests;
  for (const auto& [id, cursor] : cursors_) {
    const int32_t leader = cluster_.leader_of(id);
    if (!watches_.contains(leader)) watches_.emplace(leader, Watch{cluster_.connect(leader)});
    Watch& watch = watches_.at(leader);
    if (watch.link.awaited() > 0) continue;
    watch.asked[id] = cursor->known_end();
    add_partition(requests.try_emplace(leader, blank).first->second.topics, id.topic,
                  {.partition = id.partition, .offset = watch.asked[id], .max_bytes = options.fetch_bytes});
  }
  for (auto& [leader, request] : requests) watches_.at(leader).link.send(std::move(request), patience);
}

void RemoteConsumer::collect(Watch& watch, Changes& changes) {
  const auto response = watch.link.try_receive<FetchRequest>();
  if (!response) return;
  const auto asked = std::exchange(watch.asked, {});
  check_answer(response->error, cluster_.name());
  for (const auto& topic : response->topics) {
    for (const auto& answer : topic.partitions) {
      const auto place = asked.find({topic.name, answer.partition});
      if (place == asked.end()) continue;
      RemoteCursor& cursor = *cursors_.at(place->first);
      if (cursor.take_news(place->second, answer)) changes.readable.push_back(&cursor);
    }
  }
  outage_ = {};
}

bool are_remote(FileSystem& fs, const std::vector<Target>& targets) {
  for (const Target& target : targets) {
    const Target& first = targets.front();
    if ((target.cluster || first.cluster) && !target.lies_beside(fs, first)) {
      fail(ErrorCode::invalid_argument, "one run reads either paths or one cluster, so not both {} and {}",
           first.path, target.path);
    }
  }
  return !targets.empty() && targets.front().cluster;
}

std::unique_ptr<Consumer> make_remote_consumer(const std::vector<Target>& targets,
                                               const ConsumerOptions& options) {
  return std::make_unique<RemoteConsumer>(targets, options);
}

}  // namespace klog
