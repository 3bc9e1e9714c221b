#include "libklog/storage/retention/retention_flags.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libklog/storage/topic/group_list.h"
#include "libklog/storage/topic/setting_catalog.h"

namespace klog::test {
namespace {

RetentionLimits limits_in_directory(const RetentionFlags& flags, const Properties& own,
                                    const Properties& defaults = {}) {
  return limits_under(flags, RetentionScope::directory, {"t"}, TopicSettings(own, defaults));
}

TEST(RetentionFlags, ReplaceOnlyTheInheritedLimitOfTheirKind) {
  const RetentionFlags both{.max_age = Duration(5), .max_bytes = 7};
  const RetentionLimits own_age = limits_in_directory(both, {{"retention.ms", "100"}});
  EXPECT_EQ(own_age.max_age, Duration(100));
  EXPECT_EQ(own_age.max_bytes, 7);
  const RetentionLimits inherited =
      limits_in_directory({.max_age = Duration(5)}, {}, {{"retention.ms", "100"}, {"retention.bytes", "9"}});
  EXPECT_EQ(inherited.max_age, Duration(5));
  EXPECT_EQ(inherited.max_bytes, 9);
}

TEST(RetentionFlags, LeaveOutTheBuiltInAge) {
  EXPECT_TRUE(limits_in_directory({}, {}).counts_from_write);
  EXPECT_FALSE(limits_in_directory({.budget = 1}, {}).max_age);
  EXPECT_FALSE(limits_in_directory({.max_age = Duration(5)}, {}).counts_from_write);
}

TEST(RetentionFlags, GiveABudgetNothingThatIsKeptForEver) {
  const Properties for_ever{{"retention.ms", "-1"}};
  EXPECT_TRUE(limits_in_directory({.budget = 1}, {}).yields_to_budget);
  EXPECT_FALSE(limits_in_directory({.budget = 1}, for_ever).yields_to_budget);
  EXPECT_FALSE(limits_in_directory({.budget = 1}, {}, for_ever).yields_to_budget);
  EXPECT_TRUE(limits_in_directory({.max_age = Duration(5), .budget = 1}, {}, for_ever).yields_to_budget);
}

TEST(KeepUnread, KeepsAllUntilTheCommitsAreKnown) {
  EXPECT_EQ(limits_in_directory({.max_bytes = 0}, {{"retention.keep.unread", "g"}}).keep_from, Offset(0));
}

TEST(KeepUnread, ListsAnyNameOfAGroup) {
  const std::vector<std::string> names{" a,b ", "#\"\n", "50%", "[%41]"};
  EXPECT_EQ(parse_group_list(encode_group_list(names)), names);
  EXPECT_EQ(normalize_setting(keep_unread_setting, "[b, a,,50%,a]"), "50%25,a,b");
}

TEST(KeepUnread, DeletesSoonerWithFewerGroups) {
  EXPECT_TRUE(deletes_sooner(keep_unread_setting, "a", "a,b"));
  EXPECT_FALSE(deletes_sooner(keep_unread_setting, "a,b", "a"));
}

}  // namespace
}  // namespace klog::test
