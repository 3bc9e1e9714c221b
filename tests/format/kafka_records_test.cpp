#include <gmock/gmock.h>

#include "libklog/format/consumer_group_records.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/format/producer_snapshot.h"
#include "libklog/format/transaction_index.h"
#include "tests/support/logs.h"

namespace klog::test {
namespace {

using namespace std::string_literals;

/// 258 as eight bytes, and the times 1 and 2.
const std::string offset_258 = "\0\0\0\0\0\0\1\2"s;
const std::string time_1 = "\0\0\0\0\0\0\0\1"s;
const std::string time_2 = "\0\0\0\0\0\0\0\2"s;

TEST(OffsetsTopic, KeysHaveKafkasBytes) {
  const OffsetCommitKey commit{"g", {"tt", 7}};
  EXPECT_EQ(commit.encode(), "\0\1\0\1g\0\2tt\0\0\0\7"s);
  EXPECT_EQ(decode_offsets_topic_key(commit.encode()), OffsetsTopicKey(commit));
  EXPECT_EQ(decode_offsets_topic_key("\0\0\0\1g\0\2tt\0\0\0\7"s), OffsetsTopicKey(commit));
  EXPECT_EQ(GroupMetadataKey{"g"}.encode(), "\0\2\0\1g"s);
  EXPECT_EQ(decode_offsets_topic_key("\0\2\0\1g"s), OffsetsTopicKey(GroupMetadataKey{"g"}));
  EXPECT_EQ(decode_offsets_topic_key("\0\12anything"s), OffsetsTopicKey(OtherGroupKey{10}));
  EXPECT_THAT([] { GroupMetadataKey{std::string(32768, 'g')}.encode(); }, fails_with(ErrorCode::too_large));
}

TEST(OffsetsTopic, ConsumerGroupsHaveKafkasBytes) {
  using Type = ConsumerGroupKey::Type;
  const ConsumerGroupKey key{Type::pattern, "g", "p"};
  EXPECT_EQ(key.encode(), "\0\20\0\1g\0\1p"s);
  EXPECT_EQ(decode_offsets_topic_key(key.encode()), OffsetsTopicKey(key));
  EXPECT_EQ((ConsumerGroupKey{Type::target_epoch, "g"}.encode()), "\0\6\0\1g"s);
  EXPECT_EQ(decode_group_epoch("\0\0\0\0\0\7\1\0\10"s + time_1), 7) << "Kafka adds a tagged field";

  const MemberProfile profile{.client_id = "i",
                              .client_host = "h",
                              .topics = {"t"},
                              .rebalance_timeout_ms = 9,
                              .classic = ClassicProfile{8, {{"r", "m"}}}};
  const std::string member = "\0\0\0\0\2i\2h\2\2t\1\0\0\0\11\0"s + "\1\0\14\1\0\0\0\10\2\2r\2m\0\0"s;
  EXPECT_EQ(profile.encode(), member);
  EXPECT_TRUE(MemberProfile::decode(member) == profile);
  const std::string not_classic = "\0\0\0\0\1\1\1\1\0\0\0\11\0"s + "\1\0\1\0"s;
  EXPECT_EQ(MemberProfile{.rebalance_timeout_ms = 9}.encode(), not_classic) << "Kafka needs the null";
  EXPECT_FALSE(MemberProfile::decode(not_classic).classic);

  const CurrentAssignment current{2, 1, MemberState::unrevoked, {}, {PartitionById{{}, 3}}};
  const std::string assignment = "\0\0\0\0\0\2\0\0\0\1\1\1\2"s + std::string(16, '\0') + "\2\0\0\0\3\0\0"s;
  EXPECT_EQ(current.encode(), assignment);
  EXPECT_TRUE(CurrentAssignment::decode(assignment) == current);
}

TEST(OffsetsTopic, CommitsOfEveryVersionAreDecoded) {
  OffsetCommit commit{.offset = Offset(258), .metadata = "m", .commit_time = from_epoch_ms(1)};
  EXPECT_EQ(OffsetCommit::decode("\0\0"s + offset_258 + "\0\1m"s + time_1), commit);
  EXPECT_EQ(OffsetCommit::decode("\0\2"s + offset_258 + "\0\1m"s + time_1), commit);
  EXPECT_EQ(OffsetCommit::decode("\0\1"s + offset_258 + "\0\1m"s + time_1 + time_2).expiry_time,
            from_epoch_ms(2));
  commit.leader_epoch = LeaderEpoch(5);
  EXPECT_EQ(commit.encode(), "\0\3"s + offset_258 + "\0\0\0\5\0\1m"s + time_1);
  EXPECT_EQ(OffsetCommit::decode(commit.encode()), commit);
  const std::string topic_id_tag = "\1\0\x10"s + std::string(16, 'i');
  EXPECT_EQ(OffsetCommit::decode("\0\4"s + offset_258 + "\0\0\0\5\2m"s + time_1 + topic_id_tag), commit);
  EXPECT_THAT([] { OffsetCommit::decode("\0\5"s); }, fails_with(ErrorCode::unsupported, "version 5"));
}

/// A group whose one member is "m", with a session timeout of 9 and the assignment "a".
std::string group_value(char version) {
  const bool flexible = version == 4;
  const auto sized = [&](size_t length_bytes, const std::string& text) {
    return std::string(flexible ? 0 : length_bytes - 1, '\0') +
           static_cast<char>(text.size() + (flexible ? 1 : 0)) + text;
  };
  const auto from = [&](int first, const std::string& field) { return version >= first ? field : ""; };
  const std::string member = sized(2, "m") + from(3, sized(2, "i")) + sized(2, "c") + sized(2, "h") +
                             from(1, "\0\0\0\10"s) + "\0\0\0\11"s + sized(4, "s") + sized(4, "a") +
                             from(4, "\0"s);
  return "\0"s + version + sized(2, "consumer") + "\0\0\0\3"s + sized(2, "range") +
         (flexible ? "\0"s : "\xff\xff"s) + from(2, time_2) + (flexible ? "\2"s : "\0\0\0\1"s) + member +
         from(4, "\0"s);
}

TEST(OffsetsTopic, GroupsOfEveryVersionAreDecoded) {
  for (char version = 0; version <= 4; ++version) {
    SCOPED_TRACE(int{version});
    const GroupMetadata group = GroupMetadata::decode(group_value(version));
    EXPECT_THAT(group, testing::FieldsAre("consumer", 3, "range", std::nullopt,
                                          from_epoch_ms(version >= 2 ? 2 : -1), testing::SizeIs(1)));
    const auto instance = version >= 3 ? std::optional("i"s) : std::nullopt;
    EXPECT_THAT(group.members.at(0),
                testing::FieldsAre("m", instance, "c", "h", version >= 1 ? 8 : -1, 9, "s", "a"));
  }
}

TEST(OffsetsTopic, AValueThatIsCutShortIsDamaged) {
  for (const std::string& value : {group_value(3), group_value(4)}) {
    for (size_t size = 0; size < value.size(); ++size) {
      EXPECT_THAT([&] { GroupMetadata::decode(value.substr(0, size)); }, fails_with(ErrorCode::damaged));
    }
  }
}

TEST(OffsetsTopic, AnAssignmentListsItsPartitions) {
  EXPECT_THAT(decode_consumer_assignment("\0\3\0\0\0\1\0\1t\0\0\0\2\0\0\0\0\0\0\0\4\xff\xff\xff\xff"s),
              testing::ElementsAre(TopicPartition{"t", 0}, TopicPartition{"t", 4}));
}

TEST(OffsetsTopic, AGroupsPartitionFollowsJavasHash) {
  EXPECT_EQ(offsets_partition_of("my-group", 50), 12);
  EXPECT_EQ(offsets_partition_of("polygenelubricants", 50), 0);  // Its hash has no absolute value.
  EXPECT_EQ(offsets_partition_of("\u00e9", 1000), 0xe9);
  EXPECT_EQ(offsets_partition_of("\U0001f600", INT32_MAX), 0xd83d * 31 + 0xde00);
}

TEST(ProducerSnapshot, SurvivesARoundTripAndNoticesEveryChange) {
  const ProducerSnapshot snapshot{{7, 1, 41, Offset(99), 2, from_epoch_ms(1000), 3, Offset(90)},
                                  {.producer_id = 8}};
  const std::string file = encode_producer_snapshot(snapshot);
  EXPECT_EQ(file.size(), 10 + 2 * 46);
  EXPECT_EQ(decode_producer_snapshot(file), snapshot);
  for (size_t at = 0; at < file.size(); ++at) {
    std::string changed = file;
    changed[at] ^= 1;
    EXPECT_THAT([&] { decode_producer_snapshot(changed); }, fails_with(ErrorCode::damaged));
    EXPECT_THAT([&] { decode_producer_snapshot(file.substr(0, at)); }, fails_with(ErrorCode::damaged));
  }
}

TEST(TransactionIndex, AnEntryHasKafkasBytes) {
  const AbortedTransaction entry{258, Offset(1), Offset(2), Offset(258)};
  ByteBuffer out;
  entry.encode(out);
  EXPECT_EQ(out.view(), "\0\0"s + offset_258 + time_1 + time_2 + offset_258);
  EXPECT_EQ(AbortedTransaction::decode(out.data()), entry);
}

}  // namespace
}  // namespace klog::test
