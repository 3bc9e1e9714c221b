#include "libklog/broker/quotas/quota_table.h"

#include <array>

#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/broker/access/table_file.h"
#include "libklog/format/file_names.h"
#include "libklog/protocol/messages/client_quotas.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

TableFile quota_file() { return {"klog-quotas", 1}; }

std::string field_for(const std::optional<std::string>& name) {
  if (!name) return "-";
  return name->empty() ? "*" : "=" + *name;
}

std::optional<std::string> name_in_field(const std::string& field) {
  if (field == "-") return std::nullopt;
  if (field == "*") return std::string();
  if (field.size() < 2 || field.front() != '=')
    fail(ErrorCode::bad_input, "{} is neither -, * nor =NAME", quote(field));
  return field.substr(1);
}

int64_t number_in_field(const std::string& field, int64_t least) {
  const auto number = parse_integer<int64_t>(field);
  if (!number || *number < least)
    fail(ErrorCode::bad_input, "{} is not a whole number from {} up", quote(field), least);
  return *number;
}

void take_client_row(const TableFile::Row& row, QuotaTable& table) {
  expect_fields(row, 5);
  const QuotaEntity entity{name_in_field(row[1]), name_in_field(row[2])};
  if (!entity.user && !entity.client) fail(ErrorCode::bad_input, "it has neither a user nor a client id");
  if (row[3] != produce_quota && row[3] != fetch_quota)
    fail(ErrorCode::bad_input, "{} is neither {} nor {}", quote(row[3]), produce_quota, fetch_quota);
  const int64_t rate = number_in_field(row[4], 1);
  table.clients[entity][row[3]] = rate;
}

void take_broker_row(const TableFile::Row& row, QuotaTable& table) {
  expect_fields(row, 4);
  if (!is_throttle_setting(row[2])) fail(ErrorCode::bad_input, "{} is no throttle", quote(row[2]));
  const std::string broker = row[1] == "*" ? "" : fmt::to_string(number_in_field(row[1], 0));
  const int64_t rate = number_in_field(row[3], 0);
  table.brokers[broker][row[2]] = rate;
}

template <typename Key>
std::optional<int64_t> rate_in(const std::map<Key, QuotaRates>& all, const Key& key, std::string_view name) {
  const auto rates = all.find(key);
  if (rates == all.end()) return std::nullopt;
  const auto found = rates->second.find(name);
  return found == rates->second.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

QuotaTable QuotaTable::decode(Bytes file) {
  QuotaTable table;
  parse_file(file_name::quotas, [&] {
    quota_file().decode(file, [&](const TableFile::Row& row) {
      if (row[0] == "client") return take_client_row(row, table);
      if (row[0] == "broker") return take_broker_row(row, table);
      fail(ErrorCode::bad_input, "{} is neither client nor broker", quote(row[0]));
    });
  });
  return table;
}

std::string QuotaTable::encode() const {
  std::vector<TableFile::Row> rows;
  for (const auto& [entity, rates] : clients) {
    for (const auto& [name, rate] : rates) {
      rows.push_back(
          {"client", field_for(entity.user), field_for(entity.client), name, fmt::to_string(rate)});
    }
  }
  for (const auto& [broker, rates] : brokers) {
    for (const auto& [name, rate] : rates)
      rows.push_back({"broker", broker.empty() ? "*" : broker, name, fmt::to_string(rate)});
  }
  return quota_file().encode(rows);
}

std::optional<QuotaTable::Match> QuotaTable::match(std::string_view name, const std::string& user,
                                                   const std::string& client) const {
  if (clients.empty()) return std::nullopt;
  using Choices = std::array<std::optional<std::string>, 3>;
  const Choices client_parts{client, std::string(), std::nullopt};
  for (const auto& user_part : Choices{user, std::string(), std::nullopt}) {
    for (const auto& client_part : client_parts) {
      if (const auto rate = rate_in(clients, QuotaEntity{user_part, client_part}, name))
        return Match{*rate, user_part.has_value(), client_part.has_value()};
    }
  }
  return std::nullopt;
}

std::optional<int64_t> QuotaTable::throttle_of(int32_t broker, std::string_view setting) const {
  const auto own = rate_in(brokers, fmt::to_string(broker), setting);
  return own ? own : rate_in(brokers, std::string(), setting);
}

}  // namespace klog
