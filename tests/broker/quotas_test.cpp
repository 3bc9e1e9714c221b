// The table of quotas, the requests that change it, the budgets of clients and the throttles of moves.

#include "libklog/broker/quotas/quotas.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "libklog/broker/quotas/move_throttles.h"
#include "libklog/broker/quotas/quota_requests.h"

namespace klog {
namespace {

QuotaRates producing_at(int64_t rate) { return {{std::string(produce_quota), rate}}; }

TEST(QuotaTable, AnyNameSurvivesTheFile) {
  QuotaTable table;
  for (const char* name : {"", "*", "-", "=x", "a\tb\n\\ ", "\xff"}) {
    table.clients[{name, std::nullopt}] = producing_at(1);
    table.clients[{"ann", name}] = producing_at(INT64_MAX);
  }
  table.brokers[""][std::string(leader_throttle_setting)] = 0;
  table.brokers["7"][std::string(follower_throttle_setting)] = 5;
  EXPECT_TRUE(QuotaTable::decode(table.encode()) == table);
}

TEST(QuotaTable, ABadLineOrANewerVersionIsRefused) {
  for (const char* line : {"client\t-\t-\tproducer_byte_rate\t1", "client\tann\t-\tproducer_byte_rate\t1",
                           "client\t*\t-\tproducer_byte_rate\t0", "client\t*\t-\trequest_percentage\t1",
                           "broker\tone\tleader.replication.throttled.rate\t1", "broker\t1", "topic"}) {
    const auto error = error_from([&] { QuotaTable::decode(fmt::format("klog-quotas 1\n{}\n", line)); });
    ASSERT_TRUE(error) << line;
    EXPECT_THAT(error->what(), testing::HasSubstr("klog.quotas: line 2")) << line;
  }
  EXPECT_THROW(QuotaTable::decode("klog-quotas 2\n"), Error);
}

TEST(QuotaTable, TheMostSpecificEntityWins) {
  const std::optional<std::string> absent;
  const std::vector<QuotaEntity> in_order{{"ann", "shop"}, {"ann", ""},  {"ann", absent},  {"", "shop"},
                                          {"", ""},        {"", absent}, {absent, "shop"}, {absent, ""}};
  QuotaTable table;
  table.clients[{"bob", "shop"}] = producing_at(99);
  for (int64_t rate = 1; const QuotaEntity& entity : in_order) table.clients[entity] = producing_at(rate++);
  EXPECT_FALSE(table.match(fetch_quota, "ann", "shop"));
  for (int64_t rate = 1; const QuotaEntity& entity : in_order) {
    const QuotaTable::Match match = table.match(produce_quota, "ann", "shop").value();
    EXPECT_EQ(match.rate, rate++);
    EXPECT_EQ(match.is_by_user, entity.user.has_value());
    EXPECT_EQ(match.is_by_client, entity.client.has_value());
    table.clients.erase(entity);
  }
  EXPECT_FALSE(table.match(produce_quota, "ann", "shop"));
}

class QuotaRequests : public testing::Test {
 protected:
  using Entity = std::vector<QuotaEntityPart>;
  using Change = AlterClientQuotasRequest::Change;
  using Filter = DescribeClientQuotasRequest::Filter;
  using Match = DescribeClientQuotasRequest::Match;

  static QuotaEntityPart user(std::optional<std::string> name) { return {"user", std::move(name)}; }
  static QuotaEntityPart client(std::optional<std::string> name) { return {"client-id", std::move(name)}; }
  static Change rate(double value) { return {std::string(produce_quota), value}; }

  KafkaError alter(Entity entity, std::vector<Change> changes, bool validate_only = false) {
    AlterClientQuotasRequest request{.validate_only = validate_only};
    request.entries.push_back({std::move(entity), std::move(changes)});
    return answer(files_, request).results.at(0).error;
  }

  DescribeClientQuotasResponse ask(std::vector<Filter> filters, bool is_strict = false) const {
    return answer(files_, DescribeClientQuotasRequest{std::move(filters), is_strict});
  }

  /// The first rate of each entity that is found.
  std::vector<double> rates(std::vector<Filter> filters, bool is_strict = false) const {
    const DescribeClientQuotasResponse response = ask(std::move(filters), is_strict);
    std::vector<double> found;
    for (const auto& entry : response.entries.value()) found.push_back(entry.values.at(0).value);
    std::ranges::sort(found);
    return found;
  }

 private:
  std::string file_;
  AccessFiles files_{
      [this](std::string_view /*name*/) { return file_; },
      [this](std::string_view /*name*/, const AccessFiles::Edit& edit) { file_ = edit(file_); }};
};

TEST_F(QuotaRequests, FiltersSelectAsInKafka) {
  using testing::ElementsAre;
  alter({user("ann")}, {rate(1)});
  alter({user(std::nullopt)}, {rate(2)});
  alter({client("shop"), user("ann")}, {rate(3)});
  alter({client("shop")}, {rate(4)});
  const Filter ann{"user", Match::by_name, "ann"};
  EXPECT_THAT(rates({}), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(rates({}, true), ElementsAre());
  EXPECT_THAT(rates({ann}), ElementsAre(1, 3));
  EXPECT_THAT(rates({ann}, true), ElementsAre(1));
  EXPECT_THAT(rates({Filter{"user", Match::the_default}}), ElementsAre(2));
  EXPECT_THAT(rates({Filter{"user"}}, true), ElementsAre(1, 2));
  EXPECT_THAT(rates({ann, Filter{"client-id"}}, true), ElementsAre(3));
  EXPECT_THAT(rates({Filter{"ip"}}), ElementsAre());

  EXPECT_EQ(ask({ann, ann}).error, KafkaError::invalid_request);
  EXPECT_EQ(ask({Filter{"user", Match::by_name}}).error, KafkaError::invalid_request);
  EXPECT_EQ(ask({Filter{"planet"}}).error, KafkaError::unsupported_version);
}

TEST_F(QuotaRequests, AnEntryWithAFaultChangesNothing) {
  ASSERT_EQ(alter({user("ann")}, {rate(1)}), KafkaError::none);
  for (const double value : {0.0, -1.0, 1.5, 1e19, std::nan(""), HUGE_VAL})
    EXPECT_EQ(alter({user("ann")}, {rate(value)}), KafkaError::invalid_request) << value;
  EXPECT_EQ(alter({user("ann")}, {rate(2), rate(3)}), KafkaError::invalid_request);
  EXPECT_EQ(alter({user("ann")}, {rate(2), Change{"request_percentage", 50}}), KafkaError::invalid_request);
  for (const Entity& entity :
       {Entity(), Entity{user("")}, Entity{user("a"), user("b")}, Entity{QuotaEntityPart{"ip", "::1"}}}) {
    EXPECT_EQ(alter(entity, {rate(2)}), KafkaError::invalid_request);
  }
  EXPECT_EQ(alter({user("ann")}, {rate(2)}, /*validate_only=*/true), KafkaError::none);
  EXPECT_THAT(rates({}), testing::ElementsAre(1));

  EXPECT_EQ(alter({user("ann")}, {Change{std::string(produce_quota), 0, true}}), KafkaError::none);
  EXPECT_THAT(rates({}), testing::IsEmpty());
}

constexpr Deadline budgets_begin{std::chrono::hours(1)};

TEST(QuotaBudgets, AClientThatPausesAsToldKeepsItsRateAfterOneBurst) {
  QuotaBudgets budgets;
  Deadline now = budgets_begin;
  EXPECT_EQ(budgets.spend({}, 1000, 10'000, now), Duration(0));
  for (int request = 0; request < 200; ++request) now += budgets.spend({}, 1000, 500, now);
  EXPECT_EQ(std::chrono::round<std::chrono::seconds>(now - budgets_begin).count(), 100);
  // A long rest earns no more than one burst.
  EXPECT_EQ(budgets.spend({}, 1000, 13'000, now + std::chrono::hours(1)), Duration(3000));
}

TEST(QuotaBudgets, ADebtIsTheBudgetsOwnAndShrinksWithAHigherQuota) {
  QuotaBudgets budgets;
  const QuotaBudgets::Key slow{.user = 1};
  EXPECT_EQ(budgets.spend(slow, 1, int64_t{1} << 40, budgets_begin), Duration(INT32_MAX));
  EXPECT_EQ(budgets.spend({.user = 2}, 1, 1, budgets_begin), Duration(0));
  EXPECT_EQ(budgets.spend({.is_for_fetches = true, .user = 1}, 1, 1, budgets_begin), Duration(0));
  EXPECT_EQ(budgets.spend(slow, int64_t{1} << 40, 0, budgets_begin), Duration(0));
}

TEST(QuotaBudgets, EndlessClientIdsTakeBoundedMemory) {
  QuotaBudgets budgets;
  for (size_t client = 1; client <= QuotaBudgets::max_budgets + 100; ++client)
    budgets.spend({.client = client}, 1, 5, budgets_begin);
  EXPECT_EQ(budgets.size(), QuotaBudgets::max_budgets + 1);
  budgets.spend({}, 1, 0, budgets_begin + std::chrono::hours(1));
  EXPECT_EQ(budgets.size(), 1);
}

TEST(MoveThrottles, AMoveGetsTheLowestRateOfItsListedReplicas) {
  QuotaTable quotas;
  quotas.brokers["1"][std::string(leader_throttle_setting)] = 300;
  quotas.brokers["2"][std::string(follower_throttle_setting)] = 200;
  quotas.brokers[""][std::string(follower_throttle_setting)] = 0;
  const auto rate = [&](const char* leaders, const char* followers, const BrokerIds& target) {
    Properties settings;
    settings.emplace(throttled_leaders_setting, leaders);
    settings.emplace(throttled_followers_setting, followers);
    return MoveThrottles(quotas, settings).rate_for(4, PartitionRecord{.replicas = {1}, .target = target});
  };
  EXPECT_EQ(rate("4:1", "3:2, 4:2", {2}), 200);
  EXPECT_EQ(rate("[4:1]", "3:2", {2}), 300);
  EXPECT_EQ(rate("", "", {2}), 0);
  EXPECT_EQ(rate("*", "*", {2, 3}), 1);
  EXPECT_EQ(rate("*", "*", {}), 0);
}

}  // namespace
}  // namespace klog
