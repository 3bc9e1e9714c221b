#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/broker/access/access_rules.h"
#include "libklog/broker/access/operations.h"
#include "libklog/broker/access/rule_words.h"
#include "tools/cluster/access_target.h"
#include "tools/cluster/subcommands.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/completion.h"
#include "tools/shared/cli/group_options.h"
#include "tools/shared/output/report.h"

namespace klog {
namespace {

struct AclOptions {
  AccessTarget target;
  std::vector<std::string> principals;
  std::vector<RuleFilter> resources;  ///< Only their kinds, names and patterns.
  std::vector<std::pair<Permission, AccessOperation>> grants;
  std::vector<std::string> hosts;
  bool json = false;
};

/// Replaces each filter with one for each of `values`, unless there are none.
template <typename Value, typename Narrow>
void multiply(std::vector<RuleFilter>& filters, const std::vector<Value>& values, Narrow narrow) {
  if (values.empty()) return;
  for (const RuleFilter& filter : std::exchange(filters, {})) {
    for (const Value& value : values) narrow(filters.emplace_back(filter), value);
  }
}

/// Every combination of what was given. What was not given matches anything.
std::vector<RuleFilter> filters_of(const AclOptions& options) {
  std::vector<RuleFilter> filters =
      options.resources.empty() ? std::vector<RuleFilter>(1) : options.resources;
  multiply(filters, options.principals,
           [](RuleFilter& filter, const auto& user) { filter.principal = user; });
  multiply(filters, options.hosts, [](RuleFilter& filter, const auto& host) { filter.host = host; });
  multiply(filters, options.grants, [](RuleFilter& filter, const auto& grant) {
    std::tie(filter.permission, filter.operation) = grant;
  });
  return filters;
}

void print(const AccessRules& rules, bool json) {
  Output output;
  Report report(
      output, {{"permission"}, {"user"}, {"host"}, {"operation"}, {"resource"}, {"pattern"}, {"name"}}, json);
  for (const AccessRule& rule : rules) {
    std::string_view user = rule.principal;
    take_prefix(user, principal_prefix);
    report.add({word_for(rule.permission), user, rule.host, word_for(rule.operation), word_for(rule.kind),
                word_for(rule.pattern), rule.name});
  }
  report.finish();
}

/// OpenSSL prints a subject in this way by default, and then also in the reverse order.
bool is_loose_subject(std::string_view user) {
  if (user.starts_with("subject=") || (user.starts_with('/') && user.find('=') != std::string_view::npos))
    return true;
  const std::string_view rest = user.substr(std::min(user.find_first_not_of("CDELNOSTUI"), user.size()));
  if (rest == user || !trim(rest).starts_with('=')) return false;
  for (size_t at = rest.find(", "); at != std::string_view::npos; at = rest.find(", ", at + 1)) {
    if (rest[at - 1] != '\\') return true;
  }
  return rest.starts_with(' ');
}

void check_user(std::string_view user) {
  take_prefix(user, principal_prefix);
  if (user != "*" && user.ends_with('*'))
    fail(ErrorCode::invalid_argument, "{} is no pattern: a rule is for one user, or for *", quote(user));
  if (is_loose_subject(user)) {
    fail(ErrorCode::invalid_argument,
         "no certificate would match {}; give what follows subject= in the output of openssl x509 -noout "
         "-subject -nameopt RFC2253,-esc_msb",
         quote(user));
  }
}

/// Unlike a topic's name, a group's and a transactional id may have a * in them.
void check_free_name(const RuleFilter& resource) {
  const std::string name = resource.name.value_or("");
  if (name.ends_with('*') && (name != "*" || resource.pattern == NamePattern::prefix)) {
    fail(ErrorCode::invalid_argument,
         "{} is no pattern: a prefix is given as such, without a *, and all as --{} '*'", quote(name),
         word_for(resource.kind));
  }
}

bool applies(AccessOperation operation, ResourceKind kind) {
  return operation == AccessOperation::all || std::ranges::count(operations_for(kind), operation) > 0;
}

/// A rule that nothing can match would look like protection. Some combinations may be idle, as long as each
/// operation and each resource is in one that is not.
void check_for_effect(const AclOptions& options) {
  for (const std::string& principal : options.principals) check_user(principal);
  for (const RuleFilter& resource : options.resources) {
    if (resource.kind == ResourceKind::group || resource.kind == ResourceKind::transactional_id)
      check_free_name(resource);
    if (std::ranges::any_of(options.grants,
                            [&](const auto& grant) { return applies(grant.second, resource.kind); }))
      continue;
    std::vector<std::string_view> words;
    for (const AccessOperation operation : operations_for(resource.kind))
      words.push_back(word_for(operation));
    fail(ErrorCode::invalid_argument, "the rule would have no effect: the operations on a {} are {}",
         word_for(resource.kind), fmt::join(words, ", "));
  }
  for (const auto& grant : options.grants) {
    if (std::ranges::none_of(options.resources, [&](const RuleFilter& resource) {
          return applies(grant.second, resource.kind);
        }))
      fail(ErrorCode::invalid_argument, "{} would have no effect on any of these resources",
           word_for(grant.second));
  }
}

ExitStatus add_rules(AclOptions& options) {
  if (options.principals.empty()) fail(ErrorCode::invalid_argument, "a rule needs --user");
  if (options.grants.empty()) fail(ErrorCode::invalid_argument, "a rule needs --allow or --deny");
  if (options.resources.empty())
    fail(ErrorCode::invalid_argument,
         "a rule needs --topic, --topic-prefix, --group, --group-prefix, --transactional-id, "
         "--transactional-id-prefix or --cluster");
  check_for_effect(options);
  options.target.check_rules_can_be_enforced();
  CreateAclsRequest request;
  for (const RuleFilter& given : filters_of(options)) {
    request.rules.push_back(checked({given.kind, given.name.value(), given.pattern, given.principal.value(),
                                     given.host.value_or("*"), given.operation, given.permission}));
  }
  for (const auto& result : options.target.ask(request).results) options.target.check(result);
  return ExitStatus::done;
}

ExitStatus remove_rules(AclOptions& options) {
  if (options.principals.empty() && options.resources.empty())
    fail(ErrorCode::invalid_argument,
         "say whose rules to remove, or those of which topic, group, transactional id or --cluster");
  AccessRules removed;
  for (const auto& result : options.target.ask(DeleteAclsRequest{filters_of(options)}).results) {
    options.target.check(result);
    for (const auto& entry : result.removed) {
      options.target.check(entry);
      removed.insert(entry.rule);
    }
  }
  if (removed.empty())
    fail(ErrorCode::not_found, "{} has no such rule; 'klog-cluster acl list' shows those that it has",
         options.target.name());
  print(removed, options.json);
  return ExitStatus::done;
}

ExitStatus list_rules(AclOptions& options) {
  // Rules for all users, hosts or resources apply to the named ones too.
  if (!options.principals.empty()) options.principals.push_back(fmt::format("{}*", principal_prefix));
  if (!options.hosts.empty()) options.hosts.emplace_back("*");
  AccessRules rules;
  for (RuleFilter filter : filters_of(options)) {
    if (filter.pattern == NamePattern::literal) filter.pattern = NamePattern::match;
    const DescribeAclsResponse response = options.target.ask(DescribeAclsRequest{filter});
    options.target.check(response);
    for (const auto& [kind, name, pattern, entries] : response.resources) {
      for (const auto& entry : entries)
        rules.insert({kind, name, pattern, entry.principal, entry.host, entry.operation, entry.permission});
    }
  }
  print(rules, options.json);
  return ExitStatus::done;
}

void declare_parts(Command& command, AclOptions& options) {
  const auto grant = [&](std::string_view name, Permission permission, std::string help) {
    command
        .option(name, "OPERATIONS", std::move(help),
                [&options, permission](const std::string& words) {
                  for (const std::string_view word : split(words, ','))
                    options.grants.emplace_back(permission, parse_operation(trim(word)));
                })
        .repeatable()
        .suggests({operation_words().begin(), operation_words().end()});
  };
  const auto resource = [&](std::string_view name, ResourceKind kind, NamePattern pattern, std::string help) {
    auto& option = command
                       .option(name, "NAME", std::move(help),
                               [&options, kind, pattern](const std::string& text) {
                                 options.resources.push_back({kind, text, pattern});
                               })
                       .repeatable();
    if (kind != ResourceKind::transactional_id)
      option.completes(kind == ResourceKind::topic ? complete_topic_name : complete_group);
  };
  command
      .option("--user", "USER", "A user, the subject of a certificate, or * for all. Repeatable.",
              [&options](std::string_view user) {
                take_prefix(user, principal_prefix);
                options.principals.push_back(fmt::format("{}{}", principal_prefix, user));
              })
      .repeatable();
  grant("--allow", Permission::allow,
        fmt::format("With commas, of: {}.", fmt::join(operation_words(), ", ")));
  grant("--deny", Permission::deny, "The same, to forbid them whatever else allows them.");
  resource("--topic", ResourceKind::topic, NamePattern::literal, "A topic, or * for all. Repeatable.");
  resource("--topic-prefix", ResourceKind::topic, NamePattern::prefix,
           "The topics that begin so. Repeatable.");
  resource("--group", ResourceKind::group, NamePattern::literal, "A group, or * for all. Repeatable.");
  resource("--group-prefix", ResourceKind::group, NamePattern::prefix,
           "The groups that begin so. Repeatable.");
  resource("--transactional-id", ResourceKind::transactional_id, NamePattern::literal,
           "A transactional id, or * for all. Repeatable.");
  resource("--transactional-id-prefix", ResourceKind::transactional_id, NamePattern::prefix,
           "The transactional ids that begin so. Repeatable.");
  command.flag("--cluster", "The cluster itself.", [&options] {
    options.resources.push_back({ResourceKind::cluster, std::string(cluster_resource), NamePattern::literal});
  });
  command
      .option("--host", "ADDRESS", "Only for clients at this IP address. Repeatable.", collect(options.hosts))
      .repeatable();
}

}  // namespace

void declare_acl(Command& tool) {
  Command& acl = tool.subcommand("acl", "Add, remove and list the rules of who may do what.");
  const auto options = std::make_shared<AclOptions>();
  const auto declare = [&](std::string_view word, std::string summary, auto run) -> Command& {
    Command& command = acl.subcommand(word, std::move(summary));
    options->target.declare(command);
    declare_parts(command, *options);
    command.run = [options, run] { return run(*options); };
    return command;
  };
  declare("add", "Add a rule for each combination of users, operations and resources.", add_rules);
  declare_json(declare("remove", "Remove and print the rules that fit all that is given.", remove_rules),
               options->json);
  declare_json(
      declare("list", "Print the rules, or those that apply to a user, a topic or a group.", list_rules),
      options->json);
  acl.epilogue = R"(
Examples:
  klog-cluster acl add data --user shop --allow write --topic-prefix shop.
  klog-cluster acl add data --user bank --allow read --topic bills --group bank
  klog-cluster acl list tcp://one --topic shop.orders --config admin.conf
)";
}

}  // namespace klog
