#include <algorithm>
#include <map>

#include "libklog/base/units.h"
#include "libklog/broker/quotas/quota_table.h"
#include "tools/cluster/access_target.h"
#include "tools/cluster/subcommands.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/output/report.h"

namespace klog {
namespace {

/// Stands for the default on the command line and in lists, as it stands for all users in a rule.
constexpr std::string_view default_entity = "*";

struct QuotaOptions {
  AccessTarget target;
  std::optional<std::string> user;
  std::optional<std::string> client;
  std::optional<int64_t> produce_rate;
  std::optional<int64_t> fetch_rate;
  bool only_produce = false;
  bool only_fetch = false;
  bool json = false;
};

int64_t parse_quota(std::string_view text) {
  if (text.ends_with("/s")) text.remove_suffix(2);
  const int64_t rate = parse_size(text);
  if (rate <= 0)
    fail(ErrorCode::invalid_argument, "a quota is above 0; 'klog-cluster quota remove' lifts one");
  return rate;
}

std::string parse_entity_name(const std::string& text) {
  if (text.empty()) fail(ErrorCode::invalid_argument, "it cannot be empty; * stands for the default");
  return text;
}

/// The parts that the options give.
std::vector<QuotaEntityPart> entity_in(const QuotaOptions& options) {
  std::vector<QuotaEntityPart> parts;
  const auto add_part = [&](std::string_view type, const std::optional<std::string>& name) {
    if (name) parts.push_back({std::string(type), *name == default_entity ? std::nullopt : name});
  };
  add_part(user_entity, options.user);
  add_part(client_entity, options.client);
  return parts;
}

void require_entity(const QuotaOptions& options) {
  if (!options.user && !options.client)
    fail(ErrorCode::invalid_argument, "give --user, --client-id or both; * stands for the default");
}

/// The quotas of the entities that have the options' parts, and if `is_strict` no other part. An entity's
/// names are as a list shows them. Kafka's further kinds of quota are left out.
std::map<QuotaEntity, QuotaRates> find_quotas(QuotaOptions& options, bool is_strict) {
  using Match = DescribeClientQuotasRequest::Match;
  DescribeClientQuotasRequest request{.is_strict = is_strict};
  for (const QuotaEntityPart& part : entity_in(options))
    request.filters.push_back({part.type, part.name ? Match::by_name : Match::the_default, part.name});
  const DescribeClientQuotasResponse response = options.target.ask(request);
  options.target.check(response);
  std::map<QuotaEntity, QuotaRates> found;
  if (!response.entries) return found;
  for (const DescribeClientQuotasResponse::Entry& entry : *response.entries) {
    QuotaEntity entity;
    for (const QuotaEntityPart& part : entry.entity) {
      std::optional<std::string>& shown = part.type == user_entity ? entity.user : entity.client;
      shown = part.name.value_or(std::string(default_entity));
    }
    for (const auto& [name, rate] : entry.values) {
      if (name != produce_quota && name != fetch_quota) continue;
      found[entity][name] =
          rate >= 0 && rate < static_cast<double>(INT64_MAX) ? static_cast<int64_t>(rate) : INT64_MAX;
    }
  }
  return found;
}

ExitStatus change_quotas(QuotaOptions& options, std::vector<AlterClientQuotasRequest::Change> changes) {
  AlterClientQuotasRequest request;
  request.entries.push_back({entity_in(options), std::move(changes)});
  AlterClientQuotasResponse response = options.target.ask(request);
  options.target.check(sole(response.results));
  return ExitStatus::done;
}

ExitStatus set_quotas(QuotaOptions& options) {
  require_entity(options);
  std::vector<AlterClientQuotasRequest::Change> changes;
  if (options.produce_rate)
    changes.push_back({std::string(produce_quota), static_cast<double>(*options.produce_rate)});
  if (options.fetch_rate)
    changes.push_back({std::string(fetch_quota), static_cast<double>(*options.fetch_rate)});
  if (changes.empty()) fail(ErrorCode::invalid_argument, "give --produce, --fetch or both");
  return change_quotas(options, std::move(changes));
}

ExitStatus remove_quotas(QuotaOptions& options) {
  require_entity(options);
  const bool removes_both = options.only_produce == options.only_fetch;
  std::vector<AlterClientQuotasRequest::Change> changes;
  for (const auto& [entity, rates] : find_quotas(options, /*is_strict=*/true)) {
    for (const auto& [name, rate] : rates) {
      if (removes_both || (name == produce_quota) == options.only_produce) changes.push_back({name, 0, true});
    }
  }
  if (changes.empty()) {
    fail(ErrorCode::not_found, "{} has no such quota; 'klog-cluster quota list' shows those that it has",
         options.target.name());
  }
  return change_quotas(options, std::move(changes));
}

Cell rate_cell(const QuotaRates& rates, std::string_view name) {
  const auto found = rates.find(name);
  if (found == rates.end()) return {};
  return Cell::of(format_size(found->second) + "/s", fmt::to_string(found->second));
}

ExitStatus list_quotas(QuotaOptions& options) {
  Output output;
  Report report(output, {{"user"}, {"client_id"}, {"produce"}, {"fetch"}}, options.json);
  for (const auto& [entity, rates] : find_quotas(options, /*is_strict=*/false))
    report.add({entity.user, entity.client, rate_cell(rates, produce_quota), rate_cell(rates, fetch_quota)});
  report.finish();
  return ExitStatus::done;
}

}  // namespace

void declare_quota(Command& tool) {
  Command& quota = tool.subcommand("quota", "Limit how fast users and clients produce and fetch.");
  const auto options = std::make_shared<QuotaOptions>();
  const auto declare = [&](std::string_view word, std::string summary, auto run) -> Command& {
    Command& command = quota.subcommand(word, std::move(summary));
    options->target.declare(command);
    command.option("--user", "USER", "That user, or * for each user's default.",
                   store(options->user, parse_entity_name));
    command.option("--client-id", "ID", "That client.id, or * for each client's default.",
                   store(options->client, parse_entity_name));
    command.run = [options, run] { return run(*options); };
    return command;
  };

  Command& setting = declare("set", "Set quotas for a user, a client id, or the two together.", set_quotas);
  setting.option("--produce", "RATE", "Bytes a second that each broker takes, such as 10M.",
                 store(options->produce_rate, parse_quota));
  setting.option("--fetch", "RATE", "Bytes a second that each broker sends.",
                 store(options->fetch_rate, parse_quota));

  Command& removing = declare("remove", "Remove such quotas.", remove_quotas);
  removing.flag("--produce", "Only the one for producing.", options->only_produce);
  removing.flag("--fetch", "Only the one for fetching.", options->only_fetch);

  declare_json(declare("list", "Print the quotas, or those of a user or a client id.", list_quotas),
               options->json);
  quota.epilogue = R"(
Examples:
  klog-cluster quota set data --client-id backfill --produce 5M
  klog-cluster quota set tcp://one --user '*' --produce 20M --fetch 50M
)";
}

}  // namespace klog
