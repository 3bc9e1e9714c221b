#include "libklog/storage/fs/permissions.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include "libklog/storage/fs/audience.h"

namespace klog {
namespace {

TEST(Permissions, OnlyTheFirstClassThatFitsCounts) {
  const Permissions file{.owner = 1, .group = 10, .mode = 0406};
  EXPECT_TRUE(file.allow({.uid = 1}, R_OK));
  EXPECT_FALSE(file.allow({.uid = 1}, R_OK | W_OK));
  EXPECT_FALSE(file.allow({.uid = 2, .groups = {9, 10}}, R_OK));
  EXPECT_TRUE(file.allow({.uid = 2, .groups = {9}}, R_OK | W_OK));
}

TEST(Permissions, AnAccessListReplacesTheGroupBits) {
  const Permissions file{1, 10, 0660, {{false, 2, R_OK}, {true, 10, 0}, {true, 11, R_OK | W_OK}}};
  EXPECT_TRUE(file.allow({.uid = 2}, R_OK));
  EXPECT_FALSE(file.allow({.uid = 2, .groups = {11}}, W_OK));
  EXPECT_FALSE(file.allow({.uid = 3, .groups = {10}}, R_OK));
  EXPECT_TRUE(file.allow({.uid = 3, .groups = {10, 11}}, W_OK));
  EXPECT_FALSE(file.allow_group(R_OK));
}

TEST(Audience, KeepsAGroupOnlyIfEveryStepLetsItIn) {
  Audience audience;
  audience.limit_to({1, 10, 0755}, X_OK);
  EXPECT_EQ(audience.bits_to_withhold(11), 0U);
  audience.limit_to({1, 10, 0750}, X_OK);
  audience.limit_to({1, 11, 0644}, R_OK);
  EXPECT_EQ(audience.bits_to_withhold(10), 007U);
  EXPECT_EQ(audience.bits_to_withhold(11), 077U);
  audience.limit_to({1, 11, 0640}, R_OK);
  EXPECT_EQ(audience.bits_to_withhold(10), 077U);
  EXPECT_EQ(audience.bits_to_withhold(11), 077U);
}

}  // namespace
}  // namespace klog
