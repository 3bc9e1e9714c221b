#include "libklog/broker/quotas/quota_requests.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "libklog/base/escape.h"
#include "libklog/broker/quotas/quota_table.h"
#include "libklog/format/file_names.h"

namespace klog {
namespace {

using enum KafkaError;
using QuotaFilter = DescribeClientQuotasRequest::Filter;
using QuotaMatch = DescribeClientQuotasRequest::Match;

/// Kafka also has quotas for addresses. A client may ask for them, and finds none.
constexpr std::string_view address_entity = "ip";

void check_filters(const std::vector<QuotaFilter>& filters) {
  std::set<std::string_view> types;
  for (const QuotaFilter& filter : filters) {
    if (filter.type.empty()) refuse(invalid_request, "a filter needs a type of entity");
    if (!types.insert(filter.type).second)
      refuse(invalid_request, "two filters have the type {}", quote(filter.type));
    if (filter.type != user_entity && filter.type != client_entity && filter.type != address_entity)
      refuse(unsupported_version, "there are no quotas for {}", quote(filter.type));
    if (filter.match < QuotaMatch::by_name || filter.match > QuotaMatch::any)
      refuse(invalid_request, "there is no kind of match {}", static_cast<int>(filter.match));
    if (filter.name.has_value() != (filter.match == QuotaMatch::by_name))
      refuse(invalid_request, "a filter has a name if, and only if, it matches by name");
  }
  if (types.contains(address_entity) && types.size() > 1)
    refuse(invalid_request, "a filter for addresses cannot be combined with another");
}

std::vector<QuotaEntityPart> parts_of(const QuotaEntity& entity) {
  std::vector<QuotaEntityPart> parts;
  const auto add = [&](std::string_view type, const std::optional<std::string>& name) {
    if (name) parts.push_back({std::string(type), name->empty() ? std::nullopt : name});
  };
  add(user_entity, entity.user);
  add(client_entity, entity.client);
  return parts;
}

bool is_selected(const std::vector<QuotaEntityPart>& parts, const DescribeClientQuotasRequest& request) {
  if (request.is_strict && parts.size() != request.filters.size()) return false;
  return std::ranges::all_of(request.filters, [&](const QuotaFilter& filter) {
    const auto part = std::ranges::find(parts, filter.type, &QuotaEntityPart::type);
    return part != parts.end() && (filter.match == QuotaMatch::any || part->name == filter.name);
  });
}

QuotaEntity entity_of(const std::vector<QuotaEntityPart>& parts) {
  if (parts.empty()) refuse(invalid_request, "a quota needs a user or a client id");
  QuotaEntity entity;
  for (const QuotaEntityPart& part : parts) {
    if (part.type != user_entity && part.type != client_entity)
      refuse(invalid_request, "klog has quotas for users and client ids, not for {}", quote(part.type));
    std::optional<std::string>& name = part.type == user_entity ? entity.user : entity.client;
    if (name) refuse(invalid_request, "the {} is given twice", part.type);
    if (part.name && part.name->empty()) refuse(invalid_request, "the {} cannot be empty", part.type);
    name = part.name.value_or("");
  }
  return entity;
}

int64_t whole_rate(const AlterClientQuotasRequest::Change& change) {
  if (!std::isfinite(change.value) || change.value < 1 || change.value != std::floor(change.value))
    refuse(invalid_request, "{} must be a whole number from 1 up, not {}", change.name, change.value);
  // The largest int64_t arrives as 2^63.
  constexpr auto largest = static_cast<double>(INT64_MAX);
  if (change.value > largest) refuse(invalid_request, "{} is at most {}", change.name, INT64_MAX);
  return change.value == largest ? INT64_MAX : static_cast<int64_t>(change.value);
}

/// Changes `rates` only if all of `changes` are valid.
void change_rates(const std::vector<AlterClientQuotasRequest::Change>& changes, QuotaRates& rates) {
  QuotaRates changed = rates;
  std::set<std::string_view> named;
  for (const auto& change : changes) {
    if (!named.insert(change.name).second) refuse(invalid_request, "{} is given twice", quote(change.name));
    if (change.removes) {
      changed.erase(change.name);
    } else if (change.name == produce_quota || change.name == fetch_quota) {
      changed[change.name] = whole_rate(change);
    } else {
      refuse(invalid_request, "klog has the quotas {} and {}, not {}", produce_quota, fetch_quota,
             quote(change.name));
    }
  }
  rates = std::move(changed);
}

AlterClientQuotasResponse alter_quotas(const AlterClientQuotasRequest& request, QuotaTable& table) {
  AlterClientQuotasResponse response;
  std::set<QuotaEntity> named;
  for (const AlterClientQuotasRequest::Entry& entry : request.entries) {
    response.results.push_back({.entity = entry.entity});
    attempt(ignore_notice, [&] {
      const QuotaEntity entity = entity_of(entry.entity);
      if (!named.insert(entity).second) refuse(invalid_request, "the request has this entity twice");
      change_rates(entry.changes, table.clients[entity]);
    }).write_to(response.results.back());
  }
  std::erase_if(table.clients, [](const auto& entry) { return entry.second.empty(); });
  return response;
}

}  // namespace

DescribeClientQuotasResponse answer(const AccessFiles& files, const DescribeClientQuotasRequest& request) {
  DescribeClientQuotasResponse response;
  attempt(ignore_notice, [&] { check_filters(request.filters); }).write_to(response);
  if (response.error != none) return response;
  const QuotaTable table = QuotaTable::decode(files.read(file_name::quotas));
  auto& entries = response.entries.emplace();
  for (const auto& [entity, rates] : table.clients) {
    DescribeClientQuotasResponse::Entry entry{parts_of(entity)};
    if (!is_selected(entry.entity, request)) continue;
    for (const auto& [name, rate] : rates) entry.values.push_back({name, static_cast<double>(rate)});
    entries.push_back(std::move(entry));
  }
  return response;
}

AlterClientQuotasResponse answer(const AccessFiles& files, const AlterClientQuotasRequest& request) {
  AlterClientQuotasResponse response;
  const auto edit = [&](const std::string& content) {
    const QuotaTable before = QuotaTable::decode(content);
    QuotaTable table = before;
    response = alter_quotas(request, table);
    return table == before ? content : table.encode();
  };
  if (request.validate_only) {
    edit(files.read(file_name::quotas));
  } else {
    files.edit(file_name::quotas, edit);
  }
  return response;
}

AlterClientQuotasResponse refusal_of(const AlterClientQuotasRequest& request, const Outcome& why) {
  AlterClientQuotasResponse response;
  for (const auto& entry : request.entries)
    response.results.push_back({why.error, why.message, entry.entity});
  return response;
}

}  // namespace klog
