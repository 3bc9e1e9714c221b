#include "libklog/broker/access/access_rules.h"

#include <arpa/inet.h>

#include <array>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/broker/access/rule_words.h"
#include "libklog/broker/access/table_file.h"
#include "libklog/format/file_names.h"

namespace klog {
namespace {

TableFile rule_table() { return {"klog-acls", 1}; }

bool applies_to(const AccessRule& rule, const std::string& name) {
  return rule.pattern == NamePattern::prefix ? name.starts_with(rule.name)
                                             : rule.name == name || rule.name == "*";
}

bool matches_name(const RuleFilter& filter, const AccessRule& rule) {
  if (filter.pattern == NamePattern::match) return !filter.name || applies_to(rule, *filter.name);
  return (filter.pattern == NamePattern::any || filter.pattern == rule.pattern) &&
         (!filter.name || filter.name == rule.name);
}

void check_name(const AccessRule& rule) {
  if (rule.name.empty()) fail(ErrorCode::invalid_argument, "a rule needs a name; * stands for all");
  if (rule.kind == ResourceKind::cluster && rule.name != cluster_resource)
    fail(ErrorCode::invalid_argument, "the cluster's name in a rule is {}", cluster_resource);
  const bool is_for_all = rule.name == "*" && rule.pattern == NamePattern::literal;
  if (rule.kind == ResourceKind::topic && !is_for_all && !is_topic_name(rule.name) && rule.name != ".") {
    fail(ErrorCode::invalid_argument, "no topic can have the name {}{}", quote(rule.name),
         rule.name.ends_with('*') ? "; a prefix is given as such, without a *" : "");
  }
}

}  // namespace

AccessRules decode_rules(Bytes file) {
  AccessRules rules;
  rule_table().decode(file, [&](const TableFile::Row& row) {
    expect_fields(row, 7);
    rules.insert(checked({parse_resource_kind(row[4]), row[6], parse_name_pattern(row[5]), row[1], row[2],
                          parse_operation(row[3]), parse_permission(row[0])}));
  });
  return rules;
}

std::string encode_rules(const AccessRules& rules) {
  const auto word = [](auto value) { return std::string(word_for(value)); };
  std::vector<TableFile::Row> rows;
  for (const AccessRule& rule : rules) {
    rows.push_back({word(rule.permission), rule.principal, rule.host, word(rule.operation), word(rule.kind),
                    word(rule.pattern), rule.name});
  }
  return rule_table().encode(rows);
}

AccessRule checked(AccessRule rule) {
  for (const std::string_view word :
       {word_for(rule.kind), word_for(rule.pattern), word_for(rule.operation), word_for(rule.permission)}) {
    if (word == unknown_word)
      fail(ErrorCode::invalid_argument,
           "klog has no such kind of resource, pattern, operation or permission");
  }
  check_name(rule);
  if (!rule.principal.starts_with(principal_prefix) || rule.principal == principal_prefix)
    fail(ErrorCode::invalid_argument, "{} is not {}NAME", quote(rule.principal), principal_prefix);
  if (rule.host == "*") return rule;
  const auto address = canonical_address(rule.host);
  if (!address)
    fail(ErrorCode::invalid_argument, "the host {} is neither an IP address nor *", quote(rule.host));
  rule.host = *address;
  return rule;
}

std::optional<std::string> canonical_address(const std::string& host) {
  in6_addr address{};
  if (host.find('\0') != std::string::npos) return std::nullopt;
  if (::inet_pton(AF_INET, host.c_str(), &address) == 1) return host;
  if (::inet_pton(AF_INET6, host.substr(0, host.find('%')).c_str(), &address) != 1) return std::nullopt;
  std::array<char, INET6_ADDRSTRLEN> text{};
  const std::string spelt = ::inet_ntop(AF_INET6, &address, text.data(), text.size());
  // A listener on all addresses of IPv6 sees a client of IPv4 as ::ffff:192.0.2.1.
  return IN6_IS_ADDR_V4MAPPED(&address) ? spelt.substr(spelt.rfind(':') + 1) : spelt;
}

bool matches(const RuleFilter& filter, const AccessRule& rule) {
  return (filter.kind == ResourceKind::any || filter.kind == rule.kind) && matches_name(filter, rule) &&
         (!filter.principal || filter.principal == rule.principal) &&
         (!filter.host || canonical_address(*filter.host).value_or(*filter.host) == rule.host) &&
         (filter.operation == AccessOperation::any || filter.operation == rule.operation) &&
         (filter.permission == Permission::any || filter.permission == rule.permission);
}

}  // namespace klog
