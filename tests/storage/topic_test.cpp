#include "libklog/storage/topic/setting_catalog.h"
#include "libklog/storage/topic/topic_editor.h"
#include "tests/support/faults.h"
#include "tests/support/logs.h"

namespace klog::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

TEST(TopicSettings, ComeFromTheTopicThenTheDirectoryThenTheBuiltInDefaults) {
  MemoryFileSystem fs;
  const LogDirectory directory(fs, "data");
  TopicEditor editor(directory);
  editor.alter_defaults({.partitions = 2, .set = {{"retention.ms", "1h"}, {"segment.bytes", "1M"}}});
  const Topic topic = editor.create("t", {.set = {{"retention.ms", "2h"}}});
  EXPECT_THAT(topic.partitions, ElementsAre(0, 1));
  EXPECT_EQ(directory.settings_of(topic).retention, 2h);
  EXPECT_EQ(directory.settings_of(topic).segment_bytes, mib);
  EXPECT_EQ(directory.settings_of(topic).segment_age, 7 * 24h);
  EXPECT_EQ(directory.settings_of(editor.alter("t", {.unset = {"retention.ms"}})).retention, 1h);
}

TEST(TopicSettings, AllHaveDefaultsThatTheyWouldAccept) {
  for (const Setting& setting : all_settings()) {
    EXPECT_EQ(normalize_setting(setting.name, setting.default_value, SettingScope::directory),
              setting.default_value);
  }
  EXPECT_THAT([] { normalize_setting("retension.ms", "1"); },
              fails_with(ErrorCode::invalid_argument, "did you mean retention.ms?"));
  EXPECT_THAT([] { normalize_setting("segment.bytes", "2G"); },
              fails_with(ErrorCode::invalid_argument, "maximum"));
}

TEST(TopicFaults, CreateAWholeTopicOrNone) {
  const auto create = [](MemoryFileSystem& fs) {
    TopicEditor({fs, "data"}).create("t", {3, {{"retention.ms", "-1"}}});
  };
  const auto check = [](MemoryFileSystem& fs) {
    const auto topic = LogDirectory(fs, "data").find_topic("t");
    if (!topic) return;
    EXPECT_THAT(topic->partitions, ElementsAre(0, 1, 2));
    EXPECT_EQ(topic->settings.at("retention.ms"), "-1");
    append_each(fs, {"a"});
    EXPECT_THAT(values_of(read_all(fs, {}, "data/t")), ElementsAre("a"));
  };
  try_every_fault({[](MemoryFileSystem&) {}, create, check,
                   [](MemoryFileSystem& fs) { EXPECT_TRUE(LogDirectory(fs, "data").find_topic("t")); }});
}

TEST(TopicFaults, MakeAllOfAChangeOrNoneOfIt) {
  const auto prepare = [](MemoryFileSystem& fs) { append_each(fs, {"old"}, {{"retention.ms", "1"}}); };
  const auto alter = [](MemoryFileSystem& fs) {
    TopicEditor editor({fs, "data"});
    editor.alter("t", {3, {{"retention.ms", "3"}}});
    editor.alter_defaults({.partitions = 5});
  };
  const auto check = [](MemoryFileSystem& fs) {
    const LogDirectory directory(fs, "data");
    const Topic topic = directory.topic("t");
    EXPECT_EQ(topic.settings.at("retention.ms"), std::to_string(topic.partition_count()));
    EXPECT_THAT(directory.default_partition_count(), testing::AnyOf(1, 5));
    EXPECT_THAT(values_of(read_all(fs, {}, "data/t")), ElementsAre("old"));
  };
  try_every_fault({prepare, alter, check, [](MemoryFileSystem& fs) {
                     EXPECT_EQ(LogDirectory(fs, "data").topic("t").partition_count(), 3);
                     EXPECT_EQ(LogDirectory(fs, "data").default_partition_count(), 5);
                   }});
}

TEST(TopicFaults, LeaveADeletionThatCanBeFinished) {
  const auto prepare = [](MemoryFileSystem& fs) {
    TopicEditor({fs, "data"}).create("t", {.partitions = 2});
    append_each(fs, {"old"});
  };
  const auto remove = [](MemoryFileSystem& fs) { TopicEditor({fs, "data"}).remove("t"); };
  const auto check = [&](MemoryFileSystem& fs) {
    if (const auto topic = LogDirectory(fs, "data").find_topic("t")) {
      EXPECT_TRUE(topic->has_policy);
      EXPECT_THAT(values_of(read_all(fs, {}, "data/t")), ElementsAre("old"));
      remove(fs);
    }
    EXPECT_THAT(LogDirectory(fs, "data").topic_names(), testing::IsEmpty());
    append_each(fs, {"new"});
    EXPECT_THAT(read_all(fs, {}, "data/t"), ElementsAre(Entry{0, {}, "new"}));
  };
  try_every_fault({prepare, remove, check,
                   [](MemoryFileSystem& fs) { EXPECT_FALSE(LogDirectory(fs, "data").find_topic("t")); }});
}

TEST(TopicEditor, DeletesUnderWritersAndReadersWhoThenNoticeEvenIfTheNameIsBack) {
  MemoryFileSystem fs;
  PartitionWriter writer = open_writer(fs);
  append(writer, {"old"});
  PartitionReader reader(test_partition(fs));
  drain(reader);
  fs.set_free_bytes(0);
  TopicEditor({fs, "data"}).remove("t");
  fs.set_free_bytes(mib);
  append_each(fs, {"new", "newer"});
  EXPECT_THAT([&] { append(writer, {"lost?"}); }, fails_with(ErrorCode::not_found, "was deleted"));
  EXPECT_THAT([&] { reader.next(); }, fails_with(ErrorCode::not_found, "was deleted"));
}

}  // namespace
}  // namespace klog::test
