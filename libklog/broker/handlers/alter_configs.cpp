#include <set>

#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/broker/handlers/topic_handlers.h"

namespace klog {
namespace {

using ConfigOperation = IncrementalAlterConfigsRequest::Operation;

bool lacks_value(const IncrementalAlterConfigsRequest::Change& change) {
  return !change.value && change.operation != ConfigOperation::remove;
}

template <typename Setting>
bool lacks_value(const Setting& setting) {
  return !setting.value;
}

template <typename Setting>
void check_form(const std::vector<Setting>& settings) {
  std::set<std::string_view> names;
  for (const Setting& setting : settings) {
    if (!names.insert(setting.name).second)
      refuse(KafkaError::invalid_request, "{} is given twice", quote(setting.name));
    if (lacks_value(setting)) refuse(KafkaError::invalid_request, "{} cannot be null", quote(setting.name));
  }
}

const auto& settings_in(const AlterConfigsRequest::Resource& asked) { return asked.settings; }
const auto& settings_in(const IncrementalAlterConfigsRequest::Resource& asked) { return asked.changes; }

template <typename Request, typename Edit>
AlterConfigsResponse alter_each(MetadataCache& cache, MetadataStore& store, const Notify& log,
                                const Request& request, Edit edit) {
  AlterConfigsResponse response;
  for (const auto& asked : request.resources) {
    response.resources.push_back({.type = asked.type, .name = asked.name});
    attempt(log, RetryAs::admin_request, [&] {
      check_form(settings_in(asked));
      SettingsResource resource(cache, asked.type, asked.name);
      edit(asked, resource);
      if (!request.validate_only) resource.write_to(store);
    }).write_to(response.resources.back());
  }
  return response;
}

std::string edited_list(const std::string& list, ConfigOperation operation, const std::string& items) {
  std::vector<std::string_view> parts = list.empty() ? std::vector<std::string_view>() : split(list, ',');
  const std::vector<std::string_view> named = split(items, ',');
  if (operation == ConfigOperation::subtract) {
    const std::set<std::string_view> unwanted(named.begin(), named.end());
    std::erase_if(parts, [&](std::string_view part) { return unwanted.contains(part); });
  } else {
    std::set<std::string_view> present(parts.begin(), parts.end());
    for (const std::string_view item : named) {
      if (present.insert(item).second) parts.push_back(item);
    }
  }
  return fmt::format("{}", fmt::join(parts, ","));
}

void apply(const IncrementalAlterConfigsRequest::Change& change, SettingsResource& resource) {
  if (change.operation == ConfigOperation::remove) return resource.unset(change.name);
  switch (change.operation) {
    case ConfigOperation::set: return resource.set(change.name, change.value);
    case ConfigOperation::append:
    case ConfigOperation::subtract:
      if (!resource.is_list(change.name)) refuse(KafkaError::invalid_config, "{} is not a list", change.name);
      return resource.set(change.name, edited_list(resource.value_of(change.name), change.operation,
                                                   change.value.value_or("")));
    default:
      refuse(KafkaError::invalid_request, "there is no operation {}", static_cast<int>(change.operation));
  }
}

}  // namespace

AlterConfigsResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                            const Call<AlterConfigsRequest>& call) {
  return alter_each(cache, store, log, call.request,
                    [](const AlterConfigsRequest::Resource& asked, SettingsResource& resource) {
                      resource.unset_all();
                      for (const auto& [name, value] : asked.settings) resource.set(name, value);
                    });
}

AlterConfigsResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                            const Call<IncrementalAlterConfigsRequest>& call) {
  return alter_each(cache, store, log, call.request,
                    [](const IncrementalAlterConfigsRequest::Resource& asked, SettingsResource& resource) {
                      for (const auto& change : asked.changes) apply(change, resource);
                    });
}

}  // namespace klog
