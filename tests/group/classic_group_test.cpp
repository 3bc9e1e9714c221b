#include "libklog/group/classic/classic_group.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

namespace klog::test {
namespace {

using namespace std::chrono_literals;

std::string name_of(GroupError error) {
  switch (error) {
    case GroupError::none: return "ok";
    case GroupError::illegal_generation: return "illegal generation";
    case GroupError::inconsistent_protocol: return "inconsistent protocol";
    case GroupError::unknown_member: return "unknown member";
    case GroupError::rebalance_in_progress: return "rebalancing";
    case GroupError::member_id_required: return "id required";
    case GroupError::group_is_full: return "full";
    case GroupError::fenced_instance: return "fenced";
    case GroupError::not_coordinator: return "not coordinator";
    default: return "?";
  }
}

/// Plays the clients of one group, and tells what they hear. A client's name is also the id that it is given.
/// Sessions last 10 s and rebalances 60 s.
class Script {
 public:
  struct Options {
    std::optional<std::string> instance = {};
    std::vector<GroupProtocol> protocols = {{"range"}};
    std::string type = "consumer";
    bool is_modern = false;
  };

  explicit Script(ClassicGroup::Rules rules = {}) : group(rules) {}

  std::string join(const std::string& name) { return join(name, {}); }
  std::string join(const std::string& name, const Options& options) {
    Caller& caller = callers[name];
    caller.instance_id = options.instance;
    group.join(ticket_for(name),
               {caller, name, "client", "host", 10s, 60s, options.type, options.protocols, options.is_modern,
                options.is_modern},
               now);
    return heard();
  }
  std::string sync(const std::string& name, std::vector<Sync::Share> shares = {}) {
    group.sync(ticket_for(name), {.caller = callers[name], .shares = std::move(shares)}, now);
    return heard();
  }
  std::string heartbeat(const std::string& name) { return name_of(group.heartbeat(callers[name], now)); }
  std::string commit(const std::string& name) { return name_of(group.admit_commit(callers[name], now)); }
  std::string leave(const std::string& name) {
    const GroupError error = group.leave(callers[name], now);
    return error == GroupError::none ? heard() : name_of(error);
  }

  /// The group is woken only when it has asked to be. Those in `alive` send a heartbeat every second.
  std::string wait(std::chrono::seconds time, const std::vector<std::string>& alive = {}) {
    for (const Deadline end = now + time; now < end;) {
      now += 1s;
      for (const std::string& name : alive) heartbeat(name);
      if (group.next_deadline() <= now) group.advance(now);
      EXPECT_GT(group.next_deadline(), now);
    }
    return heard();
  }

  /// Generation 2, in which a leads and owns p0, and b owns p1.
  void settle_two(const Options& a, const Options& b) {
    join("a", a);
    join("b", b);
    join("a", a);
    sync("a", {{"a", "p0"}, {"b", "p1"}});
    ASSERT_EQ(sync("b"), "b: gets [p1]");
  }

  ClassicGroup group;
  Deadline now;
  std::map<std::string, Caller> callers;
  std::optional<GroupMetadata> stored;

 private:
  Ticket ticket_for(const std::string& name) {
    waiting_[++last_ticket_] = name;
    return last_ticket_;
  }

  std::string answered(Ticket ticket) {
    std::string name = waiting_.at(ticket);
    waiting_.erase(ticket);
    return name;
  }

  std::string hear(const std::string& name, const JoinResult& result) {
    callers[name].member_id = result.member_id;
    if (result.error != GroupError::none) return fmt::format("{}: {}", name, name_of(result.error));
    callers[name].generation = result.generation;
    std::string text = fmt::format("{}: {} #{} ", name, result.protocol, result.generation);
    text += result.leader == name ? "leads" : "under " + result.leader;
    for (const GroupMember& member : result.members) text += " " + member.id + member.subscription;
    return result.skip_assignment ? text + " and skips" : text;
  }

  std::string heard() {
    GroupEffects effects = group.take_effects();
    if (effects.to_store) stored = effects.to_store;
    std::vector<std::string> lines;
    for (const std::string& id : effects.timed_out) lines.push_back(id + " times out");
    for (const auto& [ticket, result] : effects.joined) lines.push_back(hear(answered(ticket), result));
    for (const auto& [ticket, result] : effects.synced) {
      lines.push_back(
          answered(ticket) + ": " +
          (result.error == GroupError::none ? "gets [" + result.assignment + "]" : name_of(result.error)));
    }
    return fmt::to_string(fmt::join(lines, "; "));
  }

  Ticket last_ticket_ = 0;
  std::map<Ticket, std::string> waiting_;
};

const Script::Options modern{.is_modern = true};

TEST(ClassicGroup, RebalancesWhenAMemberComesAndWhenItGoes) {
  Script s;
  EXPECT_EQ(s.join("a"), "a: range #1 leads a");
  EXPECT_EQ(s.sync("a", {{"a", "p0 p1"}}), "a: gets [p0 p1]");
  EXPECT_EQ(s.heartbeat("a"), "ok");

  EXPECT_EQ(s.join("b"), "");
  EXPECT_EQ(s.heartbeat("a"), "rebalancing");
  EXPECT_EQ(s.sync("a"), "a: rebalancing");
  EXPECT_EQ(s.join("a"), "a: range #2 leads a b; b: range #2 under a");
  EXPECT_EQ(s.sync("b", {{"b", "everything"}}), "");
  EXPECT_EQ(s.sync("a", {{"a", "p0"}, {"b", "p1"}, {"nobody", "p2"}}), "a: gets [p0]; b: gets [p1]");

  EXPECT_EQ(s.leave("a"), "");
  EXPECT_EQ(s.leave("a"), "unknown member");
  EXPECT_EQ(s.join("b"), "b: range #3 leads b");
  EXPECT_EQ(s.sync("b"), "b: gets []");
  EXPECT_EQ(s.leave("b"), "");
  EXPECT_TRUE(s.group.is_idle());
  EXPECT_EQ(s.group.next_deadline(), no_deadline);
  EXPECT_THAT(s.stored->members, testing::IsEmpty());
}

TEST(ClassicGroup, LetsCooperativeMembersHandOverInASecondRound) {
  const auto owning = [](const std::string& owned) {
    return Script::Options{.protocols = {{"coop", owned}}};
  };
  Script s;
  s.join("a", owning("()"));
  s.sync("a", {{"a", "p0 p1"}});
  s.join("b", owning("()"));
  EXPECT_EQ(s.join("a", owning("(p0 p1)")), "a: coop #2 leads a(p0 p1) b(); b: coop #2 under a");
  EXPECT_EQ(s.sync("a", {{"a", "p0"}}), "a: gets [p0]");
  EXPECT_EQ(s.commit("a"), "ok");
  EXPECT_EQ(s.join("a", owning("(p0)")), "");
  EXPECT_EQ(s.sync("b"), "b: rebalancing");
  EXPECT_EQ(s.join("b", owning("()")), "a: coop #3 leads a(p0) b(); b: coop #3 under a");
}

TEST(ClassicGroup, GivesOutAnIdFirstAndWaitsForItsUseOnlySoLong) {
  Script s;
  EXPECT_EQ(s.join("a", modern), "a: id required");
  EXPECT_EQ(s.group.state(), GroupState::empty);
  EXPECT_FALSE(s.group.is_idle());
  EXPECT_EQ(s.join("a", modern), "a: range #1 leads a");
  s.sync("a");

  EXPECT_EQ(s.join("b", modern), "b: id required");
  EXPECT_EQ(s.heartbeat("a"), "ok");
  EXPECT_EQ(s.join("a", modern), "");
  EXPECT_EQ(s.wait(9s), "");
  EXPECT_EQ(s.wait(1s), "a: range #2 leads a");
  EXPECT_EQ(s.join("b", modern), "b: unknown member");
}

TEST(ClassicGroup, RepeatsALostAnswerWithoutARebalance) {
  Script s;
  s.settle_two({}, {});
  EXPECT_EQ(s.join("b"), "b: range #2 under a");
  EXPECT_EQ(s.sync("b"), "b: gets [p1]");
  EXPECT_EQ(s.heartbeat("a"), "ok");

  EXPECT_EQ(s.join("b", {.protocols = {{"range", "+topic"}}}), "");
  EXPECT_EQ(s.join("b", {.protocols = {{"range", "+topic"}}}), "b: rebalancing");
  EXPECT_EQ(s.join("a"), "a: range #3 leads a b+topic; b: range #3 under a");
  EXPECT_EQ(s.join("a"), "a: range #3 leads a b+topic");
}

TEST(ClassicGroup, DropsAMemberWhoseSessionEnds) {
  Script s;
  s.settle_two({}, {});
  EXPECT_EQ(s.wait(9s, {"b"}), "");
  EXPECT_EQ(s.wait(1s, {"b"}), "a times out");
  EXPECT_EQ(s.heartbeat("a"), "unknown member");
  EXPECT_EQ(s.join("b"), "b: range #3 leads b");
}

TEST(ClassicGroup, DropsAMemberThatLivesButDoesNotJoin) {
  Script s;
  s.settle_two({}, {});
  EXPECT_EQ(s.join("a"), "");
  EXPECT_EQ(s.wait(59s, {"b"}), "");
  EXPECT_EQ(s.wait(1s, {"b"}), "b times out; a: range #3 leads a");
}

TEST(ClassicGroup, DropsALeaderThatLivesButDoesNotAssign) {
  Script s;
  s.join("a");
  s.join("b");
  s.join("a");
  EXPECT_EQ(s.sync("b"), "");
  EXPECT_EQ(s.wait(59s, {"a"}), "");
  EXPECT_EQ(s.wait(1s, {"a"}), "a times out; b: rebalancing");
  EXPECT_EQ(s.join("b"), "b: range #3 leads b");
}

TEST(ClassicGroup, ElectsTheProtocolThatMostPreferAndAllSupport) {
  Script s({.initial_rebalance_delay = 1s});
  EXPECT_EQ(s.join("x", {.protocols = {}}), "x: inconsistent protocol");
  EXPECT_EQ(s.join("x", {.type = ""}), "x: inconsistent protocol");
  s.join("a", {.protocols = {{"range"}, {"sticky"}, {"coop"}}});
  s.join("b", {.protocols = {{"coop"}, {"sticky"}, {"range"}}});
  s.join("c", {.protocols = {{"sticky"}, {"range"}}});
  EXPECT_EQ(s.join("x", {.protocols = {{"coop"}}}), "x: inconsistent protocol");
  EXPECT_EQ(s.join("x", {.type = "connect"}), "x: inconsistent protocol");
  EXPECT_EQ(s.wait(1s), "a: sticky #1 leads a b c; b: sticky #1 under a; c: sticky #1 under a");
}

TEST(ClassicGroup, PutsOffTheFirstRebalanceWhileMembersKeepComing) {
  Script s({.initial_rebalance_delay = 25s});
  EXPECT_EQ(s.join("a"), "");
  EXPECT_EQ(s.wait(20s), "");
  s.join("b");
  EXPECT_EQ(s.wait(20s), "");
  s.join("c");
  EXPECT_EQ(s.wait(19s), "");
  EXPECT_EQ(s.wait(1s), "a: range #1 leads a b c; b: range #1 under a; c: range #1 under a");

  s.leave("b");
  s.leave("c");
  EXPECT_EQ(s.join("a"), "a: range #2 leads a");
}

TEST(ClassicGroup, AdmitsCommitsOnlyFromCurrentOwners) {
  Script s;
  EXPECT_EQ(s.commit("outsider"), "ok");
  s.settle_two({}, {});
  EXPECT_EQ(s.commit("outsider"), "unknown member");
  EXPECT_EQ(s.commit("b"), "ok");
  s.join("a");
  EXPECT_EQ(s.commit("b"), "ok");
  s.join("b");
  EXPECT_EQ(s.commit("b"), "rebalancing");
  s.sync("a");
  EXPECT_EQ(s.commit("b"), "ok");
  --s.callers["b"].generation;
  EXPECT_EQ(s.commit("b"), "illegal generation");
  EXPECT_EQ(s.heartbeat("b"), "illegal generation");
  EXPECT_EQ(s.sync("b"), "b: illegal generation");
}

TEST(ClassicGroup, GivesARestartedStaticMemberItsShareAndFencesTheOldOne) {
  Script s;
  s.settle_two({.instance = "A"}, {.instance = "B"});
  EXPECT_EQ(s.join("b2", {.instance = "B", .is_modern = true}), "b2: range #2 under a");
  EXPECT_EQ(s.sync("b2"), "b2: gets [p1]");
  EXPECT_EQ(s.heartbeat("a"), "ok");
  EXPECT_EQ(s.heartbeat("b"), "fenced");
  EXPECT_EQ(s.commit("b"), "fenced");
  EXPECT_EQ(s.leave("b"), "fenced");
  EXPECT_EQ(s.join("b", {.instance = "B"}), "b: fenced");
  EXPECT_EQ(s.stored->members.back().id, "b2");

  EXPECT_EQ(s.join("a2", {.instance = "A", .is_modern = true}), "a2: range #2 leads a2 b2 and skips");
  EXPECT_EQ(s.join("a3", {.instance = "A"}), "a3: range #2 under a2");
  EXPECT_EQ(s.sync("a3"), "a3: gets [p0]");
}

TEST(ClassicGroup, RebalancesIfAStaticMemberRestartsBeforeTheAssignment) {
  Script s;
  s.settle_two({}, {.instance = "B"});
  s.join("a");
  s.join("b", {.instance = "B"});
  EXPECT_EQ(s.sync("b"), "");
  EXPECT_EQ(s.join("b2", {.instance = "B"}), "b: fenced");
  EXPECT_EQ(s.join("a"), "a: range #4 leads a b2; b2: range #4 under a");
}

TEST(ClassicGroup, KeepsAStaticMemberThatMissesARebalanceUntilItIsRemovedByName) {
  Script s;
  s.settle_two({.instance = "A"}, {});
  s.join("c");
  s.join("b");
  EXPECT_EQ(s.wait(60s, {"a"}), "b: range #3 leads a b c; c: range #3 under b");
  s.callers["admin"].instance_id = "A";
  EXPECT_EQ(s.leave("admin"), "");
  EXPECT_EQ(s.leave("admin"), "unknown member");
  EXPECT_EQ(s.heartbeat("b"), "rebalancing");
}

TEST(ClassicGroup, BoundsItsMembersAndTheIdsThatItGivesOut) {
  Script s({.max_members = 2});
  s.join("x", modern);
  s.join("y", modern);
  EXPECT_EQ(s.join("z", modern), "z: full");
  s.wait(10s);
  EXPECT_TRUE(s.group.is_idle());
  EXPECT_EQ(s.group.bytes(), 0);

  s.settle_two({}, {.instance = "B"});
  EXPECT_EQ(s.join("c"), "c: full");
  EXPECT_EQ(s.join("b2", {.instance = "B"}), "b2: range #2 under a");
}

TEST(ClassicGroup, GoesOnFromWhatItStored) {
  Script before;
  before.settle_two({}, {.instance = "B"});
  Script s;
  s.callers = before.callers;
  s.group.restore(GroupMetadata::decode(before.stored->encode()), s.now);
  EXPECT_EQ(s.commit("a"), "ok");
  EXPECT_EQ(s.sync("b"), "b: gets [p1]");
  EXPECT_EQ(s.wait(10s, {"a"}), "b times out");
  EXPECT_EQ(s.join("a"), "a: range #3 leads a");
}

}  // namespace
}  // namespace klog::test
