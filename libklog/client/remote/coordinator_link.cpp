#include "libklog/client/remote/coordinator_link.h"

#include "libklog/protocol/messages/find_coordinator.h"

namespace klog {

int32_t CoordinatorLink::find() {
  auto response = cluster_.call_any(FindCoordinatorRequest{key_, key_type_, {key_}});
  if (response.coordinators.empty()) {
    response.coordinators.push_back(
        {key_, response.node, response.host, response.port, response.error, response.message});
  }
  const auto& found = response.coordinators.front();
  check_answer(found.error, subject_, found.message);
  cluster_.add_broker(found.node, found.host, found.port);
  return found.node;
}

}  // namespace klog
