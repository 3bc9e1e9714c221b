#include "libklog/replication/mirror/settings_plan.h"

#include <gmock/gmock.h>

#include <array>

namespace klog::test {
namespace {

TopicFacts facts_with(const Properties& source, const std::optional<Properties>& destination = {}) {
  TopicFacts facts{.source = {.name = "t", .partitions = {0, 1}, .settings = source}};
  if (destination) facts.destination = Topic{.name = "t", .partitions = {0, 1}, .settings = *destination};
  return facts;
}

Properties one_setting(const std::string& name, const std::string& value) { return {{name, value}}; }

auto is_refused_with(const std::string& advice) {
  return testing::Field(&SettingsPlan::refusals, testing::ElementsAre(testing::HasSubstr(advice)));
}

auto is_accepted() { return testing::Field(&SettingsPlan::refusals, testing::IsEmpty()); }

TEST(MirrorSettings, ANewTopicGetsWhatDoesNotBelongToTheSourcesBrokers) {
  TopicFacts facts = facts_with({{"cleanup.policy", "compact"},
                                 {"flush.on.ack", "false"},
                                 {"min.insync.replicas", "2"},
                                 {"remote.storage.enable", "true"},
                                 {"segment.ms", "5"}});
  facts.source_defaults = {{"max.message.bytes", "5000000"}, {"preallocate", "true"}};
  facts.destination_may_be_kafka = true;
  const SettingsPlan plan = plan_settings(facts, {.topics = {.set = one_setting("segment.ms", "1s")}});
  EXPECT_TRUE(plan.creates);
  EXPECT_EQ(plan.change.partitions, 2);
  const Properties expected{
      {"cleanup.policy", "compact"}, {"max.message.bytes", "5000000"}, {"segment.ms", "1000"}};
  EXPECT_EQ(plan.change.set, expected);
}

TEST(MirrorSettings, ANewTopicInheritsNoDefaultThatHarmsItsRecords) {
  TopicFacts facts = facts_with({});
  facts.destination_defaults = {{"max.message.bytes", "9000000"},
                                {"message.timestamp.type", "LogAppendTime"},
                                {"retention.ms", "1000"}};
  const SettingsPlan plan = plan_settings(facts, {});
  EXPECT_THAT(plan, is_accepted());
  const Properties expected{{"message.timestamp.type", "CreateTime"}, {"retention.ms", "604800000"}};
  EXPECT_EQ(plan.change.set, expected);
}

TEST(MirrorSettings, EachHarmfulSettingIsRefusedUntilTheFlagThatIsNamedIsGiven) {
  const std::vector<std::array<std::string, 3>> cases{
      {"message.timestamp.type", "LogAppendTime", "CreateTime"},
      {"max.message.bytes", "1000", "1048588"},
      {"cleanup.policy", "compact", "delete"},
      {"retention.ms", "1000", "-1"},
      {"retention.bytes", "1000", "-1"}};
  for (const auto& [name, harmful, advised] : cases) {
    TopicFacts facts = facts_with({}, one_setting(name, harmful));
    facts.oldest = facts.now - Duration(1001);
    facts.most_bytes_in_partition = 1001;
    EXPECT_THAT(plan_settings(facts, {}), is_refused_with(fmt::format("-c {}={}", name, advised)));
    const SettingsPlan plan = plan_settings(facts, {.topics = {.set = one_setting(name, advised)}});
    EXPECT_THAT(plan, is_accepted());
    EXPECT_EQ(plan.change.set, one_setting(name, advised));
  }
}

TEST(MirrorSettings, TheBuiltInRetentionIsRefusedOnlyWhereKafkaMayApplyIt) {
  TopicFacts facts = facts_with({});
  facts.oldest = facts.now - std::chrono::days(30);
  EXPECT_THAT(plan_settings(facts, {}), is_accepted());
  facts.destination_may_be_kafka = true;
  EXPECT_THAT(plan_settings(facts, {}), is_refused_with("--allow-expiry"));
  EXPECT_THAT(plan_settings(facts, {.allows_expiry = true}), is_accepted());
}

TEST(MirrorSettings, OnlyAMirroredTopicGrowsUnasked) {
  TopicFacts facts = facts_with({}, Properties());
  facts.source.set_partition_count(3);
  EXPECT_THAT(plan_settings(facts, {}), is_refused_with("--add-partitions"));
  facts.is_mirrored = true;
  EXPECT_THAT(plan_settings(facts, {}), is_accepted());
  EXPECT_EQ(plan_settings(facts, {}).change.partitions, 3);
}

}  // namespace
}  // namespace klog::test
