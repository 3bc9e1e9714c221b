#include "libklog/metadata/model/placement.h"

#include "libklog/base/error.h"
#include "libklog/base/text.h"
#include "libklog/storage/topic/partition_directories.h"

namespace klog {
namespace {

/// The brokers that a plan may use, and their load as the plan would leave it.
class Load {
 public:
  explicit Load(const ClusterView& view) : Load(view, view.serving_brokers()) {}
  Load(const ClusterView& view, BrokerIds brokers) : brokers_(std::move(brokers)), load_(view.load) {}

  void count(const BrokerIds& replicas, int64_t times) { count_replicas(load_, replicas, times); }

  /// The broker that holds least, other than `taken`. Ties go round, so that no two brokers share all their
  /// partitions.
  std::optional<BrokerId> emptiest_beside(const BrokerIds& taken) {
    std::optional<BrokerId> best;
    ++turn_;
    for (size_t step = 0; step < brokers_.size(); ++step) {
      const BrokerId broker = brokers_[(turn_ + step) % brokers_.size()];
      if (!has(taken, broker) && (!best || load_[broker].held < load_[*best].held)) best = broker;
    }
    return best;
  }

  void fill_up(BrokerIds& replicas, int32_t size) {
    while (std::ssize(replicas) < size) replicas.push_back(emptiest_beside(replicas).value());
  }

  /// Makes the replica that leads least the preferred leader. `replicas` must not be counted now.
  void put_idlest_first(BrokerIds& replicas) {
    auto best = replicas.begin();
    for (auto one = replicas.begin(); one != replicas.end(); ++one) {
      if (has(brokers_, *one) && load_[*one].led < load_[*best].led) best = one;
    }
    std::ranges::rotate(replicas, best);
  }

  /// Gives one replica to an emptier broker, if there is one. `replicas` must not be counted now.
  void even_out(BrokerIds& replicas) {
    const auto emptiest = emptiest_beside(replicas);
    const auto held_if_serving = [&](BrokerId broker) {
      return has(brokers_, broker) ? load_[broker].held : -1;
    };
    const auto fullest = std::ranges::max_element(replicas, {}, held_if_serving);
    if (emptiest && load_[*emptiest].held < held_if_serving(*fullest)) *fullest = *emptiest;
  }

 private:
  BrokerIds brokers_;
  std::map<BrokerId, BrokerLoad> load_;
  size_t turn_ = 0;
};

/// For each partition, or each of `changed`, a move that leaves it where it is going now.
std::vector<Move> standstill(const ClusterView& view, const MetadataDelta& changed = {.everything = true}) {
  std::vector<Move> moves;
  view.for_each_changed(changed,
                        [&](const TopicRecord& topic, int32_t number, const PartitionRecord& record) {
                          moves.push_back({{topic.name, number}, record.destination(), record.destination()});
                        });
  return moves;
}

/// Lets `edit` change each destination while `load` does not count it. Returns whether any has changed.
template <typename Edit>
bool revise(std::vector<Move>& moves, Load& load, Edit edit) {
  bool has_changed = false;
  for (Move& move : moves) {
    const BrokerIds before = move.to;
    load.count(move.to, -1);
    edit(move);
    load.count(move.to, 1);
    has_changed = has_changed || move.to != before;
  }
  return has_changed;
}

std::vector<Move> without_idle(std::vector<Move> moves) {
  std::erase_if(moves, [](const Move& move) { return move.from == move.to; });
  return moves;
}

}  // namespace

void check_replica_count(int64_t replicas, const BrokerIds& serving) {
  if (replicas < 1 || replicas > max_replicas)
    fail(ErrorCode::invalid_argument, "a partition has 1 to {} replicas, not {}", max_replicas, replicas);
  if (replicas > std::ssize(serving)) {
    fail(ErrorCode::invalid_argument, "{} replicas need as many brokers, and the cluster has {} up", replicas,
         count_of(std::ssize(serving), "broker"));
  }
}

std::vector<BrokerIds> place_partitions(const ClusterView& view, int32_t count, int32_t replicas) {
  Load load(view);
  check_replica_count(replicas, view.serving_brokers());
  std::vector<BrokerIds> placed(count);
  for (BrokerIds& brokers : placed) {
    load.fill_up(brokers, replicas);
    load.put_idlest_first(brokers);
    load.count(brokers, 1);
  }
  return placed;
}

std::vector<Move> plan_rebalance(const ClusterView& view) {
  Load load(view);
  std::vector<Move> moves = standstill(view);
  // Each change lowers the sum of the squared counts, so both loops end.
  while (revise(moves, load, [&](Move& move) { load.even_out(move.to); })) {
  }
  while (revise(moves, load, [&](Move& move) { load.put_idlest_first(move.to); })) {
  }
  return without_idle(std::move(moves));
}

std::vector<Move> plan_drain(const ClusterView& view, BrokerId broker) {
  Load load(view);
  std::vector<Move> moves = standstill(view);
  revise(moves, load, [&](Move& move) {
    if (!has(move.to, broker)) return;
    // A partition that has grown by itself may shrink back, and grows again with the cluster.
    const PartitionRecord& record = *view.find(move.id);
    const bool may_shrink =
        record.wanted_replicas && std::ssize(move.to) > record.initial_replicas.value_or(1);
    if (const auto successor = load.emptiest_beside(move.to)) {
      move.to.push_back(*successor);
    } else if (!may_shrink) {
      fail(ErrorCode::condition_failed,
           "{} has {} and no other broker is up to take one; add a broker, or lower them with klog-cluster "
           "reassign --replicas",
           move.id, count_of(std::ssize(move.to), "replica"));
    }
    const bool was_preferred = move.to.front() == broker;
    std::erase(move.to, broker);
    if (was_preferred) load.put_idlest_first(move.to);
  });
  return without_idle(std::move(moves));
}

std::vector<Move> plan_replica_count(const ClusterView& view, const TopicRecord& topic, int32_t replicas) {
  Load load(view);
  check_replica_count(replicas, view.serving_brokers());
  std::vector<Move> moves = standstill(view, {.topics = {topic.name}});
  revise(moves, load, [&](Move& move) {
    const BrokerIds& in_sync = topic.partitions[move.id.partition].in_sync;
    if (std::ssize(move.to) > replicas) {
      std::ranges::stable_partition(move.to, [&](BrokerId broker) { return has(in_sync, broker); });
      move.to.resize(replicas);
    }
    load.fill_up(move.to, replicas);
  });
  // A partition that wants more replicas needs its move even so, in order to learn of the choice.
  std::erase_if(moves, [&](const Move& move) {
    return move.from == move.to &&
           topic.partitions[move.id.partition].wanted_replicas.value_or(replicas) == replicas;
  });
  return moves;
}

std::vector<Move> plan_missing_replicas(const ClusterView& view, const MetadataDelta& delta) {
  BrokerIds candidates;
  for (const auto& [id, health] : view.live_brokers()) {
    if (health.can_follow() && view.members.contains(id)) candidates.push_back(id);
  }
  Load load(view, std::move(candidates));
  std::vector<Move> moves;
  view.for_each_changed(delta, [&](const TopicRecord& topic, int32_t number, const PartitionRecord& record) {
    if (!view.lacks_replicas(record)) return;
    Move move{{topic.name, number}, record.destination(), record.destination()};
    load.count(move.to, -1);
    for (BrokerIds taken = record.holders(); std::ssize(move.to) < record.wanted_replicas;) {
      const auto broker = load.emptiest_beside(taken);
      if (!broker) break;
      taken.push_back(*broker);
      move.to.push_back(*broker);
    }
    load.count(move.to, 1);
    moves.push_back(std::move(move));
  });
  return without_idle(std::move(moves));
}

void let_offsets_topic_grow(TopicRecord& topic) {
  for (size_t number = 0; is_coordinator_topic(topic.name) && number < topic.partitions.size(); ++number) {
    PartitionRecord record = topic.partitions[number];
    record.wanted_replicas = usual_replicas;
    record.initial_replicas.reset();
    topic.partitions.set(number, std::move(record));
  }
}

bool begin_move(PartitionRecord& record, const BrokerIds& to, int64_t throttle) {
  return record.change([&] {
    // A replica of the old target that has got in sync may be needed as a leader, so it stays until the new
    // move ends.
    for (const BrokerId broker : record.target) {
      if (has(to, broker) || has(record.replicas, broker)) continue;
      record.has_claim(broker) ? record.replicas.push_back(broker) : record.disqualify(broker);
    }
    record.target = to == record.replicas ? BrokerIds() : to;
    record.throttle = record.target.empty() ? 0 : throttle;
  });
}

bool assign_replicas(PartitionRecord& record, const BrokerIds& to, int64_t throttle) {
  const bool has_changed = record.change([&] {
    record.wanted_replicas.reset();
    if (std::ranges::is_permutation(record.replicas, to)) record.replicas = to;
  });
  return begin_move(record, to, throttle) || has_changed;
}

}  // namespace klog
