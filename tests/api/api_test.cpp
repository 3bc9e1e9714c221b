// The installed interface, through the shared library. tests-bats/library.bats runs these on URLs too.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <thread>

#include "klog/klog.h"

namespace {

using namespace std::chrono_literals;
using klog::ErrorCode;
using testing::ElementsAre;
using testing::HasSubstr;
using Values = std::vector<std::string>;

template <typename Action>
std::optional<ErrorCode> code_of(Action action) {
  try {
    action();
  } catch (const klog::Error& error) {
    return error.code();
  }
  return std::nullopt;
}

class Api : public testing::Test {
 protected:
  Api() {
    std::string pattern = testing::TempDir() + "klog-api-XXXXXX";
    directory = ::mkdtemp(pattern.data());
    const char* url = std::getenv("KLOG_TEST_URL");
    place = url != nullptr ? url : (directory / "data").string();
    target = place + "/" + name;
  }
  ~Api() override { std::filesystem::remove_all(directory); }

  void append(const Values& values) const {
    klog::Producer producer(target);
    for (const std::string& value : values) producer.send({.value = value});
    producer.flush();
  }

  Values read(const klog::ConsumerOptions& options = {}) const {
    Values values;
    const int64_t count = klog::Consumer(target, options).run([&](const auto&, const klog::Record& record) {
      values.emplace_back(record.value.value());
    });
    EXPECT_EQ(count, std::ssize(values));
    return values;
  }

  /// Of the test's topic, and of its group.
  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  std::filesystem::path directory;
  std::string place;
  std::string target;
};

TEST_F(Api, KeepsEveryPartOfARecord) {
  const auto time = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()) - 1h;
  const std::string_view binary("\0\xff", 2);
  klog::Producer producer(target, {.compression = "zstd:3"});
  producer.send({.key = binary, .value = "", .headers = {{"a", "1"}, {"b"}}, .timestamp = time});
  producer.send({});
  producer.flush();

  const int64_t count = klog::Consumer(target).run([&](const klog::Position& at, const klog::Record& record) {
    EXPECT_EQ(at.topic, name);
    if (at.offset == 1) {
      EXPECT_TRUE(!record.key && !record.value && record.headers.empty() && record.timestamp >= time + 1h);
      return;
    }
    EXPECT_TRUE(record.key == binary && record.value == "" && record.timestamp == time);
    ASSERT_EQ(record.headers.size(), 2U);
    EXPECT_TRUE(record.headers[0].key == "a" && record.headers[0].value == "1");
    EXPECT_TRUE(record.headers[1].key == "b" && !record.headers[1].value);
  });
  EXPECT_EQ(count, 2);
}

TEST_F(Api, TellsPositionsInTheOrderOfSending) {
  klog::Admin(place).create_topic(name, {.partitions = 2});
  Values positions;
  klog::Producer producer(
      target, {.on_stored = [&](const klog::Position& at) {
        positions.push_back(std::to_string(at.partition) + ":" + std::to_string(at.offset));
      }});
  for (const int32_t partition : {1, 0, 1}) producer.send_to(partition, {.value = std::to_string(partition)});
  producer.flush();
  EXPECT_THAT(positions, ElementsAre("1:0", "0:0", "1:1"));
  EXPECT_THAT(read({.partition = 1}), ElementsAre("1", "1"));
}

TEST_F(Api, AProducerGoesOnAfterARefusedRecordAndFlushesAtItsEnd) {
  {
    klog::Producer producer(target, {.linger = 1h});
    producer.send({.value = "before"});
    EXPECT_EQ(code_of([&] { producer.send({.value = std::string(2 << 20, 'x')}); }), ErrorCode::too_large);
    EXPECT_EQ(code_of([&] { producer.send_to(-1, {}); }), ErrorCode::bad_input);
    producer.send({.value = "after"});
  }
  EXPECT_THAT(read(), ElementsAre("before", "after"));
}

TEST_F(Api, NoFlushSucceedsAfterAFailedWrite) {
  klog::Producer producer(target, {.connection = {.retry_for = 100ms}, .linger = 1h});
  producer.send({.value = "lost"});
  klog::Admin(place).delete_topic(name);
  const auto failure = code_of([&] { producer.flush(); });
  ASSERT_TRUE(failure);
  EXPECT_EQ(code_of([&] { producer.flush(); }), failure);
  EXPECT_EQ(code_of([&] { producer.send({}); }), failure);
}

TEST_F(Api, SelectsByOffsetAndTime) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  klog::Producer producer(target);
  for (const int hours : {3, 2, 1})
    producer.send({.value = std::to_string(hours), .timestamp = now - hours * 1h});
  producer.flush();
  EXPECT_THAT(read({.from = 2}), ElementsAre("1"));
  EXPECT_THAT(read({.since = now - 2h}), ElementsAre("2", "1"));
  EXPECT_THAT(read({.start = klog::Start::latest}), ElementsAre());
  EXPECT_THAT(read({.start = klog::Start::latest, .follow = true, .timeout = 50ms}), ElementsAre());
}

TEST_F(Api, StopEndsARunAfterTheRecordInHandAndAGroupGoesOnFromThere) {
  append({"a", "b", "c"});
  for (const std::string& group : {std::string(), name}) {
    klog::Consumer consumer(target, {.group = group, .follow = true});
    bool is_flushed = false;
    const auto handle = [&](const klog::Position& at, const klog::Record&) {
      is_flushed = false;
      if (at.offset == 1) consumer.stop();
    };
    EXPECT_EQ(consumer.run(handle, [&] { is_flushed = true; }), 2);
    EXPECT_TRUE(is_flushed);
    EXPECT_EQ(consumer.run(handle), 0);
  }
  EXPECT_THAT(read({.group = name}), ElementsAre("c"));
  EXPECT_THAT(read({.group = name}), ElementsAre());
}

TEST_F(Api, AFollowerSeesNewRecordsUntilAnotherThreadStopsIt) {
  append({"old"});
  klog::Consumer consumer(target, {.follow = true});
  std::jthread stopper;
  const int64_t count = consumer.run([&](const klog::Position& at, const klog::Record&) {
    if (at.offset == 0) return append({"new"});
    stopper = std::jthread([&] { consumer.stop(); });
  });
  EXPECT_EQ(count, 2);
}

TEST_F(Api, AGroupCommitsNothingThatWasNotHandledAndFlushed) {
  append({"a", "b"});
  klog::Consumer consumer(target, {.group = name});
  const auto refuse = [](const auto&...) { throw klog::Error(ErrorCode::damaged, "the program's own"); };
  EXPECT_EQ(code_of([&] { consumer.run(refuse); }), ErrorCode::damaged);
  EXPECT_EQ(code_of([&] { consumer.run([](const auto&...) {}, refuse); }), ErrorCode::damaged);
  EXPECT_THAT(read({.group = name}), ElementsAre("a", "b"));
}

TEST_F(Api, AdministersTopics) {
  klog::Admin admin(place);
  admin.create_topic(name, {.set = {{"retention.ms", "1d"}, {"segment.bytes", "1M"}}});
  EXPECT_EQ(code_of([&] { admin.create_topic(name); }), ErrorCode::already_exists);
  append({"a", "b", "c"});
  admin.alter_topic(name, {.partitions = 2, .unset = {"segment.bytes"}});
  admin.trim(name, 0, 1);
  EXPECT_EQ(code_of([&] { admin.trim(name, 0, 4); }), ErrorCode::condition_failed);
  EXPECT_EQ(code_of([&] { admin.trim(name, 0, -1); }), ErrorCode::invalid_argument);
  EXPECT_EQ(code_of([&] { admin.trim(name, 2, 0); }), ErrorCode::not_found);

  const klog::TopicInfo info = admin.describe_topic(name);
  EXPECT_EQ(info.settings, (klog::Settings{{"retention.ms", "86400000"}}));
  ASSERT_EQ(info.partitions.size(), 2U);
  EXPECT_EQ(info.partitions[0].start, 1);
  EXPECT_EQ(info.partitions[0].end, 3);
  EXPECT_THAT(admin.topics(), testing::Contains(name));

  admin.delete_topic(name);
  EXPECT_THAT(admin.topics(), testing::Not(testing::Contains(name)));
  EXPECT_EQ(code_of([&] { admin.describe_topic(name); }), ErrorCode::not_found);
  EXPECT_EQ(code_of([&] { admin.delete_topic(name); }), ErrorCode::not_found);
}

TEST_F(Api, AdministersGroups) {
  append({"a", "b", "c"});
  klog::Admin admin(place);
  admin.set_group_offsets(name, {{name, 0, 1}});
  EXPECT_EQ(code_of([&] { admin.set_group_offsets(name, {{name, 0, 4}}); }), ErrorCode::condition_failed);
  EXPECT_THAT(admin.groups(), testing::Contains(name));
  EXPECT_THAT(admin.topics(), testing::Not(testing::Contains("__consumer_offsets")));
  const auto partitions = admin.describe_group(name);
  ASSERT_EQ(partitions.size(), 1U);
  EXPECT_EQ(partitions[0].committed, 1);
  EXPECT_EQ(partitions[0].lag, 2);

  const int64_t count = klog::Consumer(target, {.group = name}).run([&](const auto&...) {
    EXPECT_EQ(code_of([&] { admin.delete_group(name); }), ErrorCode::busy);
  });
  EXPECT_EQ(count, 2);
  admin.delete_group(name);
  EXPECT_EQ(code_of([&] { admin.describe_group(name); }), ErrorCode::not_found);
}

TEST_F(Api, RefusesMistakesAndCreatesNothing) {
  klog::Admin admin(place);
  admin.create_topic(name + ".other");
  EXPECT_EQ(code_of([&] { klog::Producer(target, {.compression = "zip"}); }), ErrorCode::invalid_argument);
  EXPECT_EQ(code_of([&] { klog::Producer(target, {.create = false}); }), ErrorCode::not_found);
  EXPECT_EQ(code_of([&] { klog::Producer{place}; }), ErrorCode::invalid_argument);
  EXPECT_EQ(code_of([&] { klog::Admin{target + ".other"}; }), ErrorCode::invalid_argument);
  EXPECT_EQ(code_of([&] { admin.create_topic("a/b"); }), ErrorCode::invalid_argument);
  EXPECT_EQ(code_of([&] { klog::Consumer(target + ".other", {.group = name, .from = 1}); }),
            ErrorCode::invalid_argument);
  EXPECT_THAT([&] { read(); }, testing::ThrowsMessage<klog::Error>(HasSubstr("there is no topic " + name)));
}

TEST_F(Api, ShowsATransactionWholeOrNotAtAll) {
  {
    klog::TransactionalProducer producer(place);
    producer.send(name, {.value = "dropped"});
    producer.abort();
    producer.send(name, {.value = "a"});
    producer.send_to(name + "-too", 0, {.value = "b"});
    EXPECT_EQ(code_of([&] { producer.send_to(name, 7, {.value = "c"}); }), ErrorCode::bad_input);
    producer.commit();
    producer.send(name, {.value = std::string(600'000, 'x')});
    producer.send(name, {.value = std::string(600'000, 'y')});
  }
  append({"behind"});
  EXPECT_THAT(read(), ElementsAre("a", "behind"));
  target += "-too";
  EXPECT_THAT(read(), ElementsAre("b"));
  EXPECT_EQ(code_of([&] { klog::TransactionalProducer{place + "/" + name}; }), ErrorCode::invalid_argument);
}

TEST_F(Api, CommitsAGroupsOffsetInATransactionAndFencesTheIdsLastOwner) {
  append({"a", "b", "c"});
  klog::TransactionalProducer old(place, {.id = name});
  old.mark_handled(name, {name, 0, 0});
  old.commit();
  klog::TransactionalProducer successor(place, {.id = name});
  old.mark_handled(name, {name, 0, 2});
  EXPECT_EQ(code_of([&] { old.commit(); }), ErrorCode::condition_failed);
  old.abort();
  EXPECT_EQ(code_of([&] { old.send(name, {.value = "zombie"}); }), ErrorCode::condition_failed);
  EXPECT_THAT(read({.group = name}), ElementsAre("b", "c"));
}

}  // namespace
