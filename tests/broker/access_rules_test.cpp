#include <gtest/gtest.h>

#include "libklog/base/error.h"
#include "libklog/broker/access/access_requests.h"
#include "libklog/broker/access/rule_index.h"

namespace klog {
namespace {

using Operation = AccessOperation;

AccessRule allow(Operation operation, std::string name, NamePattern pattern = NamePattern::literal) {
  return {ResourceKind::topic, std::move(name), pattern, "User:alice", "*", operation, Permission::allow};
}

AccessRule deny(Operation operation, std::string name, NamePattern pattern = NamePattern::literal) {
  return {ResourceKind::topic, std::move(name), pattern, "User:*", "*", operation, Permission::deny};
}

Peer alice(std::string host = "192.0.2.1") { return {std::move(host), {}, "alice"}; }

bool allows(AccessRules rules, Operation operation, std::string_view topic, const Peer& peer = alice()) {
  return RuleIndex(std::move(rules)).allows(peer, operation, ResourceKind::topic, topic);
}

TEST(AccessRules, ARuleCoversOnlyItsUserKindAndNames) {
  EXPECT_FALSE(allows({}, Operation::read, "t"));
  EXPECT_TRUE(allows({allow(Operation::read, "t")}, Operation::read, "t"));
  EXPECT_FALSE(allows({allow(Operation::read, "t")}, Operation::read, "t2"));
  EXPECT_FALSE(allows({allow(Operation::read, "t")}, Operation::write, "t"));
  EXPECT_FALSE(allows({allow(Operation::read, "t")}, Operation::read, "t", {"", {}, "alice2"}));
  EXPECT_TRUE(allows({allow(Operation::all, "*")}, Operation::write, "t"));
  for (const std::string_view name : {"sho", "shop", "shop.x", "ashop"})
    EXPECT_EQ(allows({allow(Operation::read, "shop", NamePattern::prefix)}, Operation::read, name),
              name.starts_with("shop"));
  EXPECT_FALSE(
      RuleIndex({allow(Operation::all, "*")}).allows(alice(), Operation::read, ResourceKind::group, "t"));
}

TEST(AccessRules, ADenialWinsHoweverGeneral) {
  for (const AccessRule& denial : {deny(Operation::read, "t1"), deny(Operation::all, "*"),
                                   deny(Operation::read, "t", NamePattern::prefix)})
    EXPECT_FALSE(allows({allow(Operation::read, "t1"), denial}, Operation::read, "t1"));
}

TEST(AccessRules, OnlyAnAllowanceImpliesDescribe) {
  for (const Operation operation : {Operation::read, Operation::write, Operation::remove, Operation::alter})
    EXPECT_TRUE(allows({allow(operation, "t"), deny(operation, "t")}, Operation::describe, "t"));
  EXPECT_FALSE(allows({allow(Operation::create, "t")}, Operation::describe, "t"));
  EXPECT_FALSE(allows({allow(Operation::read, "t")}, Operation::describe_configs, "t"));
  EXPECT_TRUE(allows({allow(Operation::alter_configs, "t")}, Operation::describe_configs, "t"));
}

TEST(AccessRules, AnAddressCountsInEachSpelling) {
  AccessRule denial = deny(Operation::read, "t");
  denial.host = "192.0.2.1";
  const AccessRules rules{allow(Operation::read, "t"), checked(denial)};
  EXPECT_FALSE(allows(rules, Operation::read, "t", alice("::ffff:192.0.2.1")));
  EXPECT_TRUE(allows(rules, Operation::read, "t", alice("192.0.2.10")));
}

TEST(AccessRules, AWriterOfSomeTopicIsTold) {
  const auto writes_any = [](AccessRules rules) {
    return RuleIndex(std::move(rules)).allows_any(alice(), Operation::write, ResourceKind::topic);
  };
  EXPECT_TRUE(writes_any({allow(Operation::write, "t", NamePattern::prefix), deny(Operation::write, "t")}));
  EXPECT_FALSE(writes_any({allow(Operation::write, "t1"), deny(Operation::all, "t", NamePattern::prefix)}));
  EXPECT_FALSE(writes_any({allow(Operation::read, "*")}));
}

TEST(AccessRules, ANameOfAnyBytesStaysOneRuleInTheFile) {
  AccessRules rules;
  for (int byte = 0; byte < 256; ++byte) {
    const std::string name = std::string(2, static_cast<char>(byte)) + "n\\x41" + static_cast<char>(byte);
    rules.insert({ResourceKind::group, name, NamePattern::prefix, "User:" + name});
  }
  EXPECT_EQ(decode_rules(encode_rules(rules)), rules);
}

TEST(AccessRequests, AUsersChangesAreMadeAllOrNotAtAll) {
  std::string file;
  const AccessFiles files{[&](std::string_view) { return file; },
                          [&](std::string_view, const AccessFiles::Edit& edit) { file = edit(file); }};
  const Blob salt{"salt"};
  const auto response = answer(
      files, AlterUserScramCredentialsRequest{.passwords = {{"a", 1, 4096, salt, {std::string(32, 'x')}},
                                                            {"a", 2, 1, salt, {std::string(64, 'x')}},
                                                            {"b", 1, 4096, salt, {std::string(32, 'x')}},
                                                            {"c", 7, 4096, salt, {std::string(32, 'x')}}}});
  ASSERT_EQ(response.results.size(), 3);
  EXPECT_EQ(response.results[0].error, KafkaError::unacceptable_credential);
  EXPECT_EQ(response.results[2].error, KafkaError::unsupported_sasl_mechanism);
  const auto users = answer(files, DescribeUserScramCredentialsRequest()).results;
  ASSERT_EQ(users.size(), 1);
  EXPECT_EQ(users[0].user, "b");
}

}  // namespace
}  // namespace klog
