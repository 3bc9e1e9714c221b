#include "tests/simulation/world/clients.h"

#include "libklog/format/batch_builder.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/metadata/admin/messages.h"
#include "libklog/protocol/messages/create_topics.h"
#include "libklog/protocol/messages/fetch.h"
#include "libklog/protocol/messages/init_producer_id.h"
#include "libklog/protocol/messages/list_offsets.h"
#include "libklog/protocol/messages/offset_commit.h"
#include "libklog/protocol/messages/offset_fetch.h"
#include "libklog/protocol/messages/produce.h"
#include "libklog/replication/fetcher/channel.h"
#include "tests/simulation/world/route.h"

namespace klog::test {
namespace {

using enum KafkaError;

class SimulatedProducer {
 public:
  SimulatedProducer(World& world, HostId host, Ledger& ledger)
      : trace_(world.trace), host_(host), ledger_(ledger), route_(world, host) {}

  void run(const Workload& workload) {
    while (!workload.has_ended() || !unacknowledged_.empty()) {
      if (workload.is_overdue()) return trace_.violate("{} takes no records after healing", ledger_.id());
      route_.attempt([&] {
        if (identity_.id < 0) fetch_identity();
        const size_t wanted = workload.has_ended() ? 0 : chance().between(1, 3);
        while (unacknowledged_.size() < wanted) unacknowledged_.push_back(make_batch());
        send_batches();
      });
      scheduler().sleep(chance().time_up_to(Duration(chance().one_in(2) ? 700 : 5)));
    }
  }

 private:
  struct Pending {
    std::vector<std::string> names;
    std::string bytes;
  };

  void fetch_identity() {
    const InitProducerIdResponse response = route_.to_any().call(InitProducerIdRequest());
    check_no_error(response.error);
    identity_ = {response.producer_id, response.epoch, 0};
  }

  Pending make_batch() {
    Pending batch;
    BatchBuilder builder;
    for (int count = chance().between(1, 3); count > 0; --count) {
      batch.names.push_back(ledger_.new_record(host_));
      const std::string value = batch.names.back() + std::string(chance().between(1, 200), ' ');
      builder.add({.timestamp = wall_clock(), .value = value});
    }
    ByteBuffer scratch;
    BatchEditor editor(builder.finish({}, scratch));
    editor.set_producer(identity_);
    editor.seal();
    identity_.base_sequence += builder.count();
    batch.bytes = editor.view().bytes();
    return batch;
  }

  void send_batches() {
    const TopicPartition& id = ledger_.id();
    BrokerLink& link = route_.to_leader_of(id);
    for (const Pending& batch : unacknowledged_)
      link.send(ProduceRequest{.timeout_ms = 600, .topics = {{id.topic, {{id.partition, {batch.bytes}}}}}});
    for (; !unacknowledged_.empty(); unacknowledged_.pop_front())
      take_answer(only_answer_in(*await_answer<ProduceRequest>(link, -1)), unacknowledged_.front().names);
  }

  void take_answer(const ProduceResponse::Partition& answer, const std::vector<std::string>& names) {
    if (answer.error == out_of_order_sequence_number || answer.error == unknown_producer_id) {
      if (!ledger_.may_have_lost())
        trace_.violate("{}: the batch before {} is lost: {}", ledger_.id(), names[0], describe(answer.error));
      unacknowledged_.clear();
      identity_ = {};
    }
    if (answer.error != duplicate_sequence_number) check_no_error(answer.error);
    trace_.note("client {}: broker {} acknowledges {} at {} of {}", host_, route_.broker(),
                fmt::join(names, " "), answer.base_offset, ledger_.id());
    for (int64_t index = 0; const std::string& name : names)
      ledger_.note_acknowledged(
          name, answer.error == none ? std::optional(answer.base_offset + index++) : std::nullopt);
  }

  Trace& trace_;
  const HostId host_;
  Ledger& ledger_;
  Route route_;
  ProducerFields identity_;  ///< With the sequence number of the next batch.
  std::deque<Pending> unacknowledged_;
};

/// The records are valid until the link's next answer.
FetchResponse::Partition fetch_from(BrokerLink& link, const TopicPartition& id, LeaderEpoch epoch,
                                    Offset offset, Duration wait) {
  const FetchRequest::Partition asked{
      .partition = id.partition, .current_leader_epoch = epoch, .offset = offset, .max_bytes = mib};
  const FetchResponse response = link.call(
      FetchRequest{
          .max_wait_ms = static_cast<int32_t>(wait.count()), .min_bytes = 1, .topics = {{id.topic, {asked}}}},
      wait);
  check_no_error(response.error);
  return only_answer_in(response);
}

class SimulatedConsumer {
 public:
  SimulatedConsumer(World& world, HostId host, Ledger& ledger)
      : world_(world), ledger_(ledger), route_(world, host) {}

  void run(const Workload& workload) {
    while (!workload.has_ended()) {
      route_.attempt([&] {
        const LeaderEpoch before = route_.epoch();
        BrokerLink& link = route_.to_leader_of(ledger_.id());
        if (route_.epoch() != before) fetched_watermark_ = Offset(0);
        route_.epoch() != before || chance().one_in(5) ? ask_for_latest(link) : fetch(link);
      });
      if (chance().one_in(10)) position_ = std::max(Offset(0), position_ - chance().between(1, 20));
      scheduler().sleep(chance().time_up_to(Duration(chance().one_in(2) ? 600 : 1)));
    }
  }

 private:
  /// As in Kafka, the watermark in a new leader's answers to fetches may lag.
  void fetch(BrokerLink& link) {
    const FetchResponse::Partition answer =
        fetch_from(link, ledger_.id(), route_.epoch(), position_, Duration(500));
    if (answer.error == offset_out_of_range) {
      check_not_behind(Offset(-1), std::exchange(position_, Offset(0)), "log's end");
    }
    check_no_error(answer.error);
    check_not_behind(answer.high_watermark, fetched_watermark_, "high watermark");
    fetched_watermark_ = answer.high_watermark;
    highest_watermark_ = std::max(highest_watermark_, answer.high_watermark);
    NamedRecords records;
    add_named_records(answer.records.bytes, records);
    ledger_.note_read(records);
    if (records.empty()) return;
    position_ = records.rbegin()->first + 1;
    if (position_ > answer.high_watermark)
      world_.trace.violate("{}: a consumer reads beyond the high watermark", ledger_.id());
  }

  /// A new leader answers only once its watermark has caught up, unless it lacks the replicas for that.
  void ask_for_latest(BrokerLink& link) {
    const TopicPartition& id = ledger_.id();
    const ListOffsetsRequest::Partition asked{.partition = id.partition,
                                              .current_leader_epoch = route_.epoch(),
                                              .time = ListOffsetsRequest::latest};
    const auto answer = only_answer_in(link.call(ListOffsetsRequest{.topics = {{id.topic, {asked}}}}));
    check_no_error(answer.error);
    if (!world_.was_short_of_replicas(id, route_.epoch()))
      check_not_behind(answer.offset, highest_watermark_, "latest offset");
    highest_watermark_ = std::max(highest_watermark_, answer.offset);
  }

  void check_not_behind(Offset now, Offset before, std::string_view what) {
    if (now >= before || ledger_.may_have_lost()) return;
    world_.trace.violate("{}: the {} has gone back from {} at broker {}", ledger_.id(), what, before,
                         route_.broker());
  }

  World& world_;
  Ledger& ledger_;
  Route route_;
  Offset position_{0};
  Offset fetched_watermark_{0};  ///< In the present epoch.
  Offset highest_watermark_{0};
};

class SimulatedCommitter {
 public:
  SimulatedCommitter(World& world, HostId host)
      : world_(world), trace_(world.trace), host_(host), route_(world, host) {
    begin_group();
  }

  void run(const Workload& workload) {
    while (!workload.has_ended()) {
      if (chance().one_in(4)) {
        route_.disconnect();
        route_.attempt([&] { check(chance().pick(groups_)); });
        route_.disconnect();
      } else if (!route_.attempt([&] { commit(groups_.back()); }) &&
                 groups_.back().sent > groups_.back().acknowledged) {
        begin_group();  // The commit may still arrive, and would overwrite a later one.
      }
      scheduler().sleep(chance().time_up_to(Duration(500)));
    }
    for (Group& group : groups_) {
      route_.disconnect();
      while (group.acknowledged >= Offset(0) && !route_.attempt([&] { check(group); })) {
        if (workload.is_overdue()) return trace_.violate("{} has no coordinator after healing", group.name);
      }
    }
  }

 private:
  struct Group {
    std::string name;
    Offset acknowledged{-1};
    Offset sent{-1};
  };

  void begin_group() { groups_.push_back({fmt::format("group-{}", groups_.size())}); }

  void commit(Group& group) {
    BrokerLink& link = route_.to_coordinator_of(group.name);
    group.sent = group.sent + 1;
    const OffsetCommitRequest request{.group = group.name, .topics = {{World::topic, {{0, group.sent}}}}};
    check_no_error(only_answer_in(link.call(request)).error);
    group.acknowledged = group.sent;
    trace_.note("client {}: broker {} acknowledges commit {} of {}", host_, route_.broker(), group.sent,
                group.name);
    trace_.count("acknowledged commits");
  }

  void check(Group& group) {
    const OffsetFetchRequest request{.groups = {{.group = group.name, .topics = {{{World::topic, {0}}}}}}};
    const auto answer = route_.to_coordinator_of(group.name).call(request).groups.at(0);
    check_no_error(answer.error);
    check_no_error(only_answer_in(answer).error);
    const Offset offset = only_answer_in(answer).offset;
    // As in Kafka, a coordinator that has been replaced unawares still answers with what it knows.
    const TopicPartition home{std::string(offsets_topic), 0};
    const PartitionRecord record = *world_.view()->find(home);
    if (record.leader != route_.broker()) throw RetriableError("it is no longer the coordinator");
    if (offset < group.acknowledged || offset > group.sent) {
      trace_.violate("commit {} of {} is lost: broker {} answers {}", group.acknowledged, group.name,
                     route_.broker(), offset);
    }
    // With too few replicas in sync, a coordinator also tells of a commit that it has not acknowledged.
    if (!world_.was_short_of_replicas(home, record.epoch)) group.acknowledged = offset;
  }

  World& world_;
  Trace& trace_;
  const HostId host_;
  Route route_;
  std::deque<Group> groups_;  ///< Only the last one gets commits.
};

template <typename Request>
bool request_change(World& world, const Request& request) {
  Route route(world, World::first_client);
  return route.attempt([&] { check_no_error(route.to_any().call(request).error); });
}

}  // namespace

void create_topic(World& world, const std::string& name, int32_t partitions) {
  const CreateTopicsRequest::Topic topic{
      .name = name,
      .partitions = partitions,
      .replicas = World::replicas,
      .settings = {{"segment.bytes", chance().one_in(2) ? "3000" : "1000000"},
                   {"flush.on.ack", world.flushes_on_ack ? "true" : "false"}}};
  BrokerLink link = Route(world, World::first_client).to_any();
  check_no_error(link.call(CreateTopicsRequest{{topic}}, Workload::patience).topics.at(0).error);
}

void run_producer(World& world, const Workload& workload, HostId host, Ledger& ledger) {
  SimulatedProducer(world, host, ledger).run(workload);
}

void run_consumer(World& world, const Workload& workload, HostId host, Ledger& ledger) {
  SimulatedConsumer(world, host, ledger).run(workload);
}

void run_committer(World& world, const Workload& workload, HostId host) {
  SimulatedCommitter(world, host).run(workload);
}

NamedRecords consume_all(World& world, HostId leader, const TopicPartition& id) {
  BrokerLink link = world.network.connect(World::first_client, leader);
  NamedRecords records;
  for (Offset position(0);; position = records.rbegin()->first + 1) {
    const FetchResponse::Partition answer = fetch_from(link, id, LeaderEpoch(-1), position, Duration(0));
    check_no_error(answer.error);
    if (answer.records.bytes.empty()) return records;
    add_named_records(answer.records.bytes, records);
  }
}

bool request_election(World& world, const TopicPartition& id, BrokerId leader) {
  return request_change(world, ElectRequest{{{id.topic, {{id.partition, leader}}}}});
}

bool request_move(World& world, const TopicPartition& id, const BrokerIds& replicas) {
  return request_change(world, MovePartitionsRequest{{{id.topic, {{id.partition, replicas}}}}});
}

}  // namespace klog::test
