#include "libklog/metadata/cluster/cluster_cache.h"

#include "libklog/format/file_names.h"
#include "libklog/storage/topic/topic_editor.h"
#include "tests/metadata/stored_cluster.h"

namespace klog::test {
namespace {

class ClusterCacheTest : public testing::Test {
 protected:
  void put(const TopicRecord& topic) {
    MetadataDelta delta;
    view.put_topic(std::make_shared<TopicRecord>(topic), delta);
    apply(delta);
  }
  void apply(const MetadataDelta& delta) { cache.apply(std::make_shared<ClusterView>(view), delta); }

  ClusterView view;
  ClusterCache cache{{.id = 1}};
};

TEST_F(ClusterCacheTest, SaysNothingBeforeItsFirstView) { EXPECT_THROW(cache.find("a"), RetriableError); }

TEST_F(ClusterCacheTest, AChangeToOnePartitionLeavesOtherTopicsAloneAndShowsBeforeItIsTold) {
  TopicRecord changing = topic_of("a", 3);
  put(changing);
  put(topic_of("b", 2));
  const auto other = cache.get("b");
  std::vector<BrokerId> heard;
  cache.listen([&](const MetadataDelta& /*delta*/) { heard.push_back(cache.get("a")->partition(2).leader); });

  PartitionRecord record = changing.partitions[2];
  record.change([&] { record.elect(3); });
  changing.partitions.set(2, record);
  put(changing);
  EXPECT_THAT(heard, testing::ElementsAre(3));
  EXPECT_EQ(cache.get("b"), other);
  EXPECT_EQ(cache.partition_count(), 5);
}

TEST_F(ClusterCacheTest, ATopicThatIsMadeAnewIsKnownOnlyByItsNewId) {
  put(topic_of("a", 3));
  MetadataDelta delta;
  view.erase_topic("a", "id-a", delta);
  TopicRecord anew = topic_of("a", 1);
  anew.id = "new";
  view.put_topic(std::make_shared<TopicRecord>(anew), delta);
  apply(delta);
  EXPECT_THAT(cache.names_of({"id-a", "new"}), testing::ElementsAre(testing::Pair("new", "a")));
  EXPECT_EQ(cache.find_known_by_id("new"), cache.find("a"));
  EXPECT_EQ(cache.find_known_by_id("id-a"), nullptr);
  EXPECT_EQ(cache.partition_count(), 1);

  view.erase_topic("a", "new", delta);
  apply({.everything = true});
  EXPECT_EQ(cache.find("a"), nullptr);
}

TEST_F(ClusterCacheTest, ANewDefaultReachesEveryTopic) {
  put(topic_of("a", 1));
  view.documents.set(std::string(file_name::defaults),
                     edit_defaults_file("", {.set = {{"max.message.bytes", "777"}}}));
  apply({.documents = true});
  EXPECT_EQ(cache.get("a")->settings.max_message_bytes, 777);
}

}  // namespace
}  // namespace klog::test
