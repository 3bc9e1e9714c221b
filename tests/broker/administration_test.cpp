// The requests of Kafka's administration tools, against a lone server.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libklog/broker/broker_server.h"
#include "libklog/broker/router.h"
#include "libklog/client/remote/broker_link.h"
#include "libklog/format/file_names.h"

namespace klog {
namespace {

class Administration : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(::mkdtemp(path_.data()), nullptr);
    const LogDirectory directory(real_file_system(), path_);
    TopicEditor(directory).create("a", {.partitions = 3});
    TopicEditor(directory).create("b", {.partitions = 1});
    TopicEditor(directory).create("c", {.partitions = 2});
    const ServerAddresses addresses{{{Transport::kafka, "127.0.0.1"}}};
    endpoint_ = server_.emplace(directory, BrokerConfig(), addresses, ignore_notice).start().at(0);
    link_.emplace(endpoint_, "the test's server", ClientOptions());
  }

  void TearDown() override {
    link_.reset();
    server_.reset();
    std::filesystem::remove_all(path_);
  }

  template <typename Request>
  typename Request::Response ask(Request request) {
    return link_->call(std::move(request));
  }

  /// Follows the cursors, and describes each page as "a0 a1 missing!3 ".
  std::vector<std::string> pages(DescribeTopicPartitionsRequest request) {
    std::vector<std::string> all;
    do {
      const auto response = ask(request);
      std::string& page = all.emplace_back();
      for (const auto& topic : response.topics) {
        if (topic.error != KafkaError::none)
          page += fmt::format("{}!{} ", topic.name, static_cast<int>(topic.error));
        for (const auto& one : topic.partitions) page += fmt::format("{}{} ", topic.name, one.partition);
      }
      request.cursor = response.next;
    } while (request.cursor);
    return all;
  }

  KafkaError alter_broker(const std::string& broker, std::string_view name,
                          const std::optional<std::string>& value) {
    using Operation = IncrementalAlterConfigsRequest::Operation;
    IncrementalAlterConfigsRequest request;
    request.resources.push_back({ResourceType::broker, broker});
    request.resources[0].changes.push_back(
        {std::string(name), value ? Operation::set : Operation::remove, value});
    return ask(request).resources.at(0).error;
  }

  /// The value and the number of its source, or nothing.
  std::string broker_setting(std::string_view name) {
    DescribeConfigsRequest request;
    request.resources.push_back({ResourceType::broker, "0", std::vector{std::string(name)}});
    const DescribedSettings found = ask(request).resources.at(0).settings;
    if (found.empty()) return "";
    return fmt::format("{} from {}", found[0].value.value(), static_cast<int>(found[0].source));
  }

  const std::string& path() const { return path_; }
  int32_t port() const { return endpoint_.port; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "klog-test-XXXXXX";
  Endpoint endpoint_;
  std::optional<BrokerServer> server_;
  std::optional<BrokerLink> link_;
};

TEST_F(Administration, PagesHoldEachPartitionOnceInOrder) {
  using testing::ElementsAre;
  EXPECT_THAT(pages({}), ElementsAre("a0 a1 a2 b0 c0 c1 "));
  EXPECT_THAT(pages({.max_partitions = 2}), ElementsAre("a0 a1 ", "a2 b0 ", "c0 c1 "));
  DescribeTopicPartitionsRequest named{.max_partitions = 4};
  for (const char* name : {"c", "a", "b!", "bb", "a"}) named.topics.push_back({name});
  EXPECT_THAT(pages(named), ElementsAre("a0 a1 a2 b!!17 bb!3 c0 ", "c1 "));

  named.topics.resize(1);
  named.max_partitions = 0;
  EXPECT_THAT(pages(named), ElementsAre("c0 ", "c1 "));
  named.cursor = PageCursor{"a", 0};
  EXPECT_THAT(pages(named), ElementsAre("c!42 "));
}

TEST_F(Administration, WithoutRulesEveryOperationIsAuthorized) {
  constexpr int32_t on_topics = 0b1101'1111'1000;
  constexpr int32_t on_cluster = 0b1'1111'1010'0000;
  EXPECT_EQ(ask(DescribeTopicPartitionsRequest()).topics.at(0).operations, on_topics);
  EXPECT_EQ(ask(MetadataRequest{.wants_topic_operations = true}).topics.at(0).operations, on_topics);
  EXPECT_EQ(ask(MetadataRequest()).topics.at(0).operations, operations_not_asked);
  EXPECT_EQ(ask(DescribeClusterRequest{.wants_operations = true}).operations, on_cluster);
  EXPECT_EQ(ask(DescribeClusterRequest()).operations, operations_not_asked);
}

TEST_F(Administration, ABrokerShowsItsDirectoryAndListeners) {
  EXPECT_EQ(broker_setting("log.dirs"), path() + " from 4");
  EXPECT_EQ(broker_setting("listeners"), fmt::format("PLAINTEXT://127.0.0.1:{} from 4", port()));
  EXPECT_EQ(broker_setting("advertised.listeners"), broker_setting("listeners"));
  EXPECT_EQ(alter_broker("0", "log.dirs", "/elsewhere"), KafkaError::invalid_config);
}

TEST_F(Administration, ABrokersOwnThrottleBeatsTheDefault) {
  EXPECT_EQ(alter_broker("0", leader_throttle_setting, std::nullopt), KafkaError::none);
  EXPECT_FALSE(std::filesystem::exists(Path(path()) / file_name::quotas));
  EXPECT_EQ(alter_broker("0", leader_throttle_setting, "-1"), KafkaError::invalid_config);
  EXPECT_EQ(broker_setting(leader_throttle_setting), "");
  alter_broker("", leader_throttle_setting, "10");
  alter_broker("0", leader_throttle_setting, "20");
  EXPECT_EQ(broker_setting(leader_throttle_setting), "20 from 2");
  alter_broker("0", leader_throttle_setting, std::nullopt);
  EXPECT_EQ(broker_setting(leader_throttle_setting), "10 from 3");
}

TEST_F(Administration, AReplicaMayBeAskedToStayInItsDirectory) {
  const auto error_for = [&](const std::string& directory, int32_t partition) {
    AlterReplicaLogDirsRequest request;
    request.directories.push_back({directory});
    add_partition(request.directories[0].topics, "b", partition);
    return ask(request).topics.at(0).partitions.at(0).error;
  };
  EXPECT_EQ(error_for(ask(DescribeLogDirsRequest()).directories.at(0).path, 0), KafkaError::none);
  EXPECT_EQ(error_for(path(), 1), KafkaError::unknown_topic_or_partition);
  EXPECT_EQ(error_for("/elsewhere", 0), KafkaError::log_dir_not_found);
}

TEST_F(Administration, TopicsAndBrokersAreTheResourcesWithSettings) {
  const auto names_of = [&](std::vector<ResourceType> types) {
    const auto response = ask(ListConfigResourcesRequest{std::move(types)});
    std::string names;
    for (const auto& resource : response.resources) names += resource.name;
    return names;
  };
  EXPECT_EQ(names_of({}), "0abc");
  EXPECT_EQ(names_of({ResourceType::topic, ResourceType::group}), "abc");
  EXPECT_EQ(ask(ListConfigResourcesRequest{{ResourceType{3}}}).error, KafkaError::unsupported_version);
}

}  // namespace
}  // namespace klog
