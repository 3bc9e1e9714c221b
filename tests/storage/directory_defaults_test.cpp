#include "libklog/storage/topic/directory_defaults.h"

#include <gtest/gtest.h>

#include "libklog/storage/topic/topic_file.h"

namespace klog::test {
namespace {

bool outlasts_its_server(const std::string& name, const std::string& value, const Properties& lasting = {}) {
  const DirectoryDefaults given = DirectoryDefaults{lasting}.after_server_start({{name, value}});
  return given.after_server_start({}).of_server.contains(name);
}

TEST(DirectoryDefaults, OfAServerLapseUnlessSomethingWouldGoSooner) {
  EXPECT_FALSE(outlasts_its_server("retention.ms", "3600000"));
  EXPECT_TRUE(outlasts_its_server("retention.ms", "3600000", {{"retention.ms", "1000"}}));
  EXPECT_TRUE(outlasts_its_server("retention.ms", "604800001"));
  EXPECT_FALSE(outlasts_its_server("retention.ms", "604800001", {{"retention.ms", "-1"}}));
  EXPECT_TRUE(outlasts_its_server("retention.ms", "-1"));
  EXPECT_FALSE(outlasts_its_server("retention.bytes", "-2"));
  EXPECT_TRUE(outlasts_its_server("cleanup.policy", "compact"));
  EXPECT_TRUE(outlasts_its_server("cleanup.policy", ""));
  EXPECT_FALSE(outlasts_its_server("cleanup.policy", "compact,delete"));
  EXPECT_FALSE(outlasts_its_server("cleanup.policy", "delete", {{"cleanup.policy", ""}}));
  EXPECT_TRUE(outlasts_its_server("min.compaction.lag.ms", "1"));
  EXPECT_TRUE(outlasts_its_server("maintenance.interval.ms", "-1"));
  EXPECT_FALSE(outlasts_its_server("maintenance.interval.ms", "3600000"));
  EXPECT_FALSE(outlasts_its_server("num.partitions", "8"));
}

TEST(DirectoryDefaults, KeepWhatAServerHasDisplacedInTheirFile) {
  const DirectoryDefaults defaults{{{"retention.ms", "2"}, {"segment.ms", "3"}},
                                   {{"retention.ms", "1"}, {"num.partitions", "4"}}};
  EXPECT_EQ(parse_defaults_file(encode_defaults_file(defaults)), defaults);
}

TEST(DirectoryDefaults, OfVersionOneTurnMaintenanceOff) {
  const Properties old = parse_defaults_file("version=1\nsegment.ms=3\n").in_force();
  EXPECT_EQ(maintenance_interval(old), std::nullopt);
  EXPECT_EQ(encode_cluster_defaults(old), "version=1\nsegment.ms=3\n");
  EXPECT_EQ(maintenance_interval(parse_defaults_file("version=2\n").in_force()), std::chrono::minutes(5));
}

}  // namespace
}  // namespace klog::test
