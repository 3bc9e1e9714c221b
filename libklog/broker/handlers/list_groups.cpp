#include "libklog/base/text.h"
#include "libklog/broker/handlers/group_handlers.h"

namespace klog {
namespace {

constexpr std::string_view group_type = "classic";

bool passes(const std::vector<std::string>& filter, std::string_view value) {
  return filter.empty() || std::ranges::any_of(filter, [&](const std::string& word) {
           return to_lower(trim(word)) == to_lower(value);
         });
}

}  // namespace

ListGroupsResponse handle(GroupCoordinator& groups, const Call<ListGroupsRequest>& call) {
  ListGroupsResponse response;
  if (!passes(call.request.types, group_type)) return response;
  response.error = groups.attempt([&] {
    for (const auto& [name, summary] : groups.list()) {
      if (!passes(call.request.states, summary.state_name())) continue;
      response.groups.push_back(
          {name, summary.metadata.protocol_type, std::string(summary.state_name()), std::string(group_type)});
    }
  });
  return response;
}

}  // namespace klog
