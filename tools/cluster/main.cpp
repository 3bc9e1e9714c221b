#include "tools/cluster/subcommands.h"
#include "tools/shared/cli/tool.h"

int main(int argc, char** argv) {
  return klog::run_tool("klog-cluster", argc, argv, [](klog::Command& tool) {
    klog::declare_status(tool);
    klog::declare_elect(tool);
    klog::declare_reassign(tool);
    klog::declare_rebalance(tool);
    klog::declare_drain(tool);
    klog::declare_recover(tool);
    klog::declare_promote(tool);
    klog::declare_user(tool);
    klog::declare_acl(tool);
    klog::declare_quota(tool);
    klog::declare_keygen(tool);
    tool.epilogue = R"(
Examples:
  klog-cluster status tcp://127.0.0.1:7451
  klog-cluster reassign tcp://127.0.0.1:7451/orders --replicas 3 --throttle 20M
  klog-cluster drain tcp://127.0.0.1:7451 3
  klog-cluster promote backup
)";
  });
}
