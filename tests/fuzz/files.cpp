#include "libklog/broker/access/access_rules.h"
#include "libklog/broker/access/user_list.h"
#include "libklog/broker/quotas/quota_table.h"
#include "libklog/client/source/checkpoint_file.h"
#include "libklog/format/catalog_entry.h"
#include "libklog/format/checkpoint.h"
#include "libklog/format/consumer_group_records.h"
#include "libklog/format/envelope.h"
#include "libklog/format/erasure_list.h"
#include "libklog/format/manifest_entry.h"
#include "libklog/format/mirror_position.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/format/position_record.h"
#include "libklog/format/producer_snapshot.h"
#include "libklog/format/transaction_index.h"
#include "libklog/format/transaction_state.h"
#include "libklog/group/roster.h"
#include "libklog/metadata/cluster/migration.h"
#include "libklog/metadata/cluster/nodes.h"
#include "libklog/metadata/cluster/topic_pages.h"
#include "libklog/metadata/model/cluster_view.h"
#include "libklog/replication/fetcher/following.h"
#include "libklog/storage/partition/epoch_history.h"
#include "libklog/storage/partition/producer_table.h"
#include "libklog/storage/topic/directory_summary.h"
#include "libklog/storage/topic/setting_catalog.h"
#include "libklog/storage/topic/topic_file.h"
#include "tests/fuzz/mending.h"
#include "tests/fuzz/parser.h"
#include "tests/support/checks.h"
#include "tools/dump/record_meaning.h"

// What klog and Kafka store: each kind of file alone, and the files of a partition in their place.

namespace klog::test {
namespace {

using Rewrite = std::string (*)(Bytes file);

Parser plain(Rewrite rewrite, Strings seeds) {
  return {[=](Bytes input) { require_round_trip(input, rewrite); }, std::move(seeds)};
}

Parser with_crc(Rewrite mend, Rewrite rewrite, const std::string& seed) {
  return {[=](Bytes input) { require_round_trip(mend(input), rewrite); }, {seed}};
}

/// For a type whose decode() gives nothing for damage.
template <typename Stored>
Parser enveloped(const Stored& seed) {
  const auto rewrite = [](Bytes file) {
    const std::optional<Stored> decoded = Stored::decode(file);
    if (!decoded) fail(ErrorCode::damaged, "it cannot be decoded");
    return decoded->encode();
  };
  return with_crc(with_envelope_crc, rewrite, seed.encode());
}

template <typename Document>
Parser zookeeper_node(const Document& seed) {
  const auto rewrite = [](Bytes data) { return znode::encode(znode::decode<Document>("/node", data)); };
  return with_crc(with_envelope_crc, rewrite, znode::encode(seed));
}

/// Rows come in the order of a hash table, so its bytes need not repeat.
Parser producer_table() {
  ProducerTable::Snapshot seed;
  seed.table.add(Batch(in_transaction(batch_of_values({"v"}), 7)), from_epoch_ms(1000));
  const auto feed = [](Bytes input) {
    const auto snapshot = ProducerTable::Snapshot::decode(with_envelope_crc(input));
    if (!snapshot) return;
    const auto again = ProducerTable::Snapshot::decode(snapshot->encode());
    require(again && again->table.rows().size() == snapshot->table.rows().size(), "no producer is lost");
  };
  return {feed, {seed.encode()}};
}

Parser topic_file() {
  Topic seed{.name = "t", .id = "AAAAAAAAAAAAAAAAAAAAAQ", .partitions = {0, 1}};
  for (const Setting& setting : all_settings()) {
    if (!setting.only_for_directory) seed.settings.emplace(setting.name, setting.default_value);
  }
  const auto feed = [](Bytes input) {
    const Topic topic = parse_topic_file("t", input);
    without_error([&] { return TopicSettings(topic.settings); });
    const Topic again = without_error([&] { return parse_topic_file("t", encode_topic_file(topic)); });
    require(again.settings == topic.settings && again.partitions == topic.partitions, "settings read back");
  };
  Topic copy = seed;
  copy.copied = CopiedSettings{seed.settings, {{"retention.ms", seed.settings["retention.ms"]}}};
  return {feed,
          {encode_topic_file(seed), encode_topic_file(copy), seal_settings_file(encode_topic_file(seed))}};
}

std::string rewrite_offsets_topic_key(Bytes bytes) {
  const OffsetsTopicKey key = decode_offsets_topic_key(bytes);
  if (const auto* commit = std::get_if<OffsetCommitKey>(&key)) return commit->encode();
  if (const auto* group = std::get_if<GroupMetadataKey>(&key)) return group->encode();
  if (const auto* consumer = std::get_if<ConsumerGroupKey>(&key)) return consumer->encode();
  return std::string(bytes);
}

std::string users_seed() {
  UserList users;
  const std::string key(32, 'k');
  users.set_password("alice", SaslMechanism::scram_sha_256, {4096, "salt", key, key});
  users.add_key("bob", std::string(40, '1'));
  return users.encode();
}

std::string encode_roster(const Roster& roster) {
  MemoryFileSystem fs;
  fs.put("g/roster", "");
  roster.write(fs, "g/roster");
  return fs.content("g/roster");
}

std::string rewrite_roster(Bytes file) {
  MemoryFileSystem fs;
  fs.put("g/roster", file);
  return encode_roster(Roster::read(fs, "g/roster"));
}

void feed_source_steps(Bytes input) {
  MemoryFileSystem fs;
  fs.put("t-0/klog.source.app.lock", with_envelope_crc(input));
  CheckpointFile file(fs, "t-0", "app", /*follows=*/false, ignore_notice);
  file.steps({.cache_stamp = file.cache_stamp()});
}

/// The first byte is the length of the key.
Parser meaning(RecordMeaning (*explain)(const Record&), const std::string& key, const std::string& value) {
  const auto feed = [=](Bytes input) {
    const size_t key_bytes = take_choice(input, 256);
    explain({.key = input.substr(0, key_bytes), .value = input.substr(std::min(key_bytes, input.size()))});
  };
  return {feed, {with_choice(key.size(), key + value)}};
}

using Files = std::vector<std::pair<Path, std::string>>;

Files small_partition_files() {
  MemoryFileSystem fs;
  make_small_partition(fs);
  ByteBuffer aborted;
  AbortedTransaction{7, Offset(3), Offset(4), Offset(5)}.encode(aborted);
  fs.put(segment_path(3, suffix::transaction_index), aborted.view());
  fs.put(segment_path(6, suffix::producer_snapshot), encode_producer_snapshot({{.producer_id = 7}}));
  fs.put("data/t-0/leader-epoch-checkpoint", encode_epoch_checkpoint({{LeaderEpoch(0), Offset(0)}}));
  Files files{{"data/t.topic", fs.content("data/t.topic")}};
  for (const std::string& name : fs.names("data/t-0"))
    files.emplace_back("data/t-0/" + name, fs.content("data/t-0/" + name));
  return files;
}

/// An index is a cache: whatever it holds, seeking finds what make_small_partition() has written.
void require_true_seeks(MemoryFileSystem& fs) {
  for (const int64_t offset : {1, 5, 8}) {
    PartitionReader by_offset(test_partition(fs));
    by_offset.seek(Offset(offset));
    require(by_offset.next().value().batch.base_offset() == Offset(offset), "an index hides no offset");
    PartitionReader by_time(test_partition(fs));
    by_time.seek_time(from_epoch_ms(1000 + offset));
    require(by_time.position() == Offset(offset), "an index hides no time");
  }
}

/// Puts the input in the place of one file, and then reads, repairs and appends.
void feed_partition(const Files& files, Bytes input) {
  const Path& replaced = files[take_choice(input, files.size())].first;
  MemoryFileSystem fs;
  for (const auto& [path, content] : files) fs.put(path, content);
  fs.put(replaced, replaced.extension() == suffix::log ? with_batch_crcs(input) : std::string(input));

  if (replaced.extension() == suffix::offset_index || replaced.extension() == suffix::time_index)
    without_error([&] { require_true_seeks(fs); });
  best_effort("bad input may be refused", [&] { read_skipping_damage(fs); });
  best_effort("bad input may be refused", [&] { read_epoch_history(test_partition(fs)); });
  repair(fs);
  append_each(fs, {"next"});
  const Salvaged read = without_error([&] { return read_skipping_damage(fs); });
  require(!read.met_damage, "a repair leaves no damage");
  require(values_of(read.entries).back() == "next", "an append after a repair can be read");
}

Parser partition() {
  const Files files = small_partition_files();
  Parser parser{[files](Bytes input) { feed_partition(files, input); }, {}};
  for (const auto& [path, content] : files) parser.seeds.push_back(with_choice(parser.seeds.size(), content));
  return parser;
}

}  // namespace

std::vector<Parser> make_parsers() {
  const TopicPartition id{"t", 1};
  const std::string assignment = encode_consumer_assignment({id});
  const GroupMetadata group{"consumer", 1, "range", "m", {}, {{"m", "i", "c", "h", 1, 1, "s", assignment}}};
  const PartitionRecord placed{.replicas = {1, 2}, .in_sync = {1}, .unsure = {{2}}};
  return {
      partition(),
      plain([](Bytes file) { return encode_offset_checkpoint(parse_offset_checkpoint(file)); },
            {encode_offset_checkpoint({{id, Offset(5)}})}),
      plain([](Bytes file) { return encode_epoch_checkpoint(parse_epoch_checkpoint(file)); },
            {encode_epoch_checkpoint({{LeaderEpoch(1), Offset(5)}, {LeaderEpoch(2), Offset(9)}})}),
      plain([](Bytes file) { return seal_epoch_checkpoint(unseal_epoch_checkpoint(file)); },
            {seal_epoch_checkpoint("0\n0\n")}),
      enveloped(PartitionState()),
      enveloped(TailCheckpoint()),
      enveloped(Following{1, {{2, "tcp://two"}}, {{2, "key"}}, {{id, "id", LeaderEpoch(1), 2}}, "file"}),
      producer_table(),
      with_crc(
          with_snapshot_crc,
          [](Bytes file) { return encode_producer_snapshot(decode_producer_snapshot(file)); },
          encode_producer_snapshot({{.producer_id = 7}})),
      with_crc(
          with_envelope_crc, [](Bytes file) { return take_source_checkpoint(file).encode(); },
          SourceCheckpoint{"app", "id", 7, {{0, 1}}, {"app.log", {{}}}}.encode()),
      with_crc(
          with_envelope_crc, [](Bytes file) { return take_round(file).encode(); },
          Round{1, 2, {{.batches = {batch_of_values({"v"})}}}}.encode()),
      topic_file(),
      plain([](Bytes file) { return encode_defaults_file(parse_defaults_file(file)); },
            {encode_cluster_defaults({{"maintenance.interval.ms", "-1"}, {"retention.ms", "7d"}}),
             encode_defaults_file(
                 {{{"retention.ms", "7d"}, {"segment.bytes", "1GiB"}}, {{"retention.ms", "1h"}}})}),
      {[](Bytes file) { parse_properties(file); }, {"# Kafka's\r\nversion=1\r\nnode.id = 1\r\n"}},
      plain(rewrite_offsets_topic_key, {OffsetCommitKey{"g", id}.encode(), GroupMetadataKey{"g"}.encode()}),
      plain([](Bytes value) { return OffsetCommit::decode(value).encode(); }, {OffsetCommit().encode()}),
      plain([](Bytes value) { return GroupMetadata::decode(value).encode(); }, {group.encode()}),
      plain([](Bytes bytes) { return encode_consumer_assignment(decode_consumer_assignment(bytes)); },
            {assignment}),
      {decode_consumer_subscription, {assignment}},
      zookeeper_node(TopicRecord{"t", "id", {{"retention.ms", "1"}}, {placed}}),
      zookeeper_node(BrokerRecord{1, "incarnation", {"kafka://one:9092"}, "", {}, true, 1, 7, {"other.1"}}),
      zookeeper_node(ControllerRecord()),
      zookeeper_node(DiskRecord{"disk", 7}),
      zookeeper_node(TreeSession::Names{"id.0", "id.1"}),
      with_crc(
          with_envelope_crc, [](Bytes data) { return znode::encode(ClusterRecord::decode(data)); },
          znode::encode(ClusterRecord{"id"})),
      with_crc(
          with_envelope_crc, [](Bytes data) { return TopicPage::decode("/page", data).encode(); },
          TopicPage{{"t", "id", {{"retention.ms", "1"}}, {placed}}, 1}.encode()),
      plain([](Bytes file) { return UserList::decode(file).encode(); }, {users_seed()}),
      plain([](Bytes file) { return encode_rules(decode_rules(file)); },
            {encode_rules({{.kind = ResourceKind::topic, .name = "t", .principal = "User:alice"}})}),
      enveloped(DirectorySummary{.partition_count = 200}),
      enveloped(ManifestEntry{{Offset(0), Offset(5)}}),
      enveloped(CatalogEntry{1, {Offset(0), Offset(5)}, from_epoch_ms(1000)}),
      with_crc(with_envelope_crc, rewrite_roster, encode_roster({"g", {{1, "7@host", {id}, {id}}}})),
      {feed_source_steps, {Envelope{"KLGP", 1}.wrap(std::string(16, '\0'))}},
      meaning(meaning_of_control_record, std::string(4, '\0'), std::string(6, '\0')),
      meaning(meaning_of_offsets_record, GroupMetadataKey{"g"}.encode(), group.encode()),
      with_crc(
          with_envelope_crc, [](Bytes file) { return ErasureList::decode(file).encode(); },
          ErasureList{"id", {{"salt", std::string(Erasure::hash_bytes, 'h')}}}.encode()),
      plain([](Bytes value) { return TransactionState::decode(value).encode(); },
            {TransactionState{.status = TransactionStatus::ongoing, .partitions = {id}}.encode(),
             TransactionState{
                 .status = TransactionStatus::prepare_commit, .partitions = {id}, .client_version = 2}
                 .encode()}),
      meaning(meaning_of_transaction_record, encode_transaction_key("id"), TransactionState().encode()),
      with_crc(
          with_envelope_crc, [](Bytes value) { return StoredPosition::decode(value).encode(); },
          StoredPosition{"token", Offset(7)}.encode()),
      plain([](Bytes file) { return QuotaTable::decode(file).encode(); },
            {std::string("klog-quotas 1\nclient\t=alice\t*\tproducer_byte_rate\t1\n"
                         "broker\t1\tleader.replication.throttled.rate\t0\n")}),
      plain([](Bytes value) { return MemberProfile::decode(value).encode(); },
            {MemberProfile{.topics = {"t"}, .classic = ClassicProfile{1, {{"range", "s"}}}}.encode()}),
      plain([](Bytes value) { return CurrentAssignment::decode(value).encode(); },
            {CurrentAssignment{.assigned = {PartitionById()}}.encode()}),
      meaning(meaning_of_offsets_record, ConsumerGroupKey{ConsumerGroupKey::Type::pattern, "g", "t"}.encode(),
              encode_pattern_topics({"t"}, no_timestamp)),
      with_crc(
          with_envelope_crc, [](Bytes value) { return MirrorPosition::decode(value).encode(); },
          MirrorPosition{.owner = "owner",
                         .runs = {{Offset(3), Offset(0), 4}},
                         .links = {{0, 0, Offset(7), Offset(2), Offset(0)}},
                         .upstream = {"id"}}
              .encode()),
      with_crc(
          with_envelope_crc, [](Bytes value) { return MirrorPage::decode(value).encode(); },
          MirrorPage{{{Offset(3), Offset(0), 4}, {Offset(9), Offset(5), 1}}}.encode()),
  };
}

}  // namespace klog::test
