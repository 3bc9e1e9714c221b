#include "libklog/base/text.h"
#include "libklog/broker/handlers/group_handlers.h"

namespace klog {
namespace {

bool passes(const std::vector<std::string>& filter, std::string_view value) {
  return filter.empty() || std::ranges::any_of(filter, [&](const std::string& word) {
           return to_lower(trim(word)) == to_lower(value);
         });
}

}  // namespace

void handle(GroupCoordinator& groups, Call<ListGroupsRequest> call) {
  groups.list([call = std::move(call)](KafkaError error, const GroupSummaries& summaries) {
    if (error != KafkaError::none) return call.reply({.error = error});
    ListGroupsResponse response;
    for (const auto& [name, summary] : summaries) {
      const std::string state(summary.state_name());
      const std::string type(summary.type_name());
      if (passes(call.request.states, state) && passes(call.request.types, type))
        response.groups.push_back({name, summary.metadata.protocol_type, state, type});
    }
    call.reply(std::move(response));
  });
}

}  // namespace klog
