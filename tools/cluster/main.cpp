#include "tools/cluster/subcommands.h"
#include "tools/shared/cli/tool.h"

int main(int argc, char** argv) {
  return klog::run_tool("klog-cluster", argc, argv, [](klog::Command& tool) {
    klog::declare_promote(tool);
    klog::declare_user(tool);
    klog::declare_acl(tool);
    klog::declare_keygen(tool);
    tool.epilogue = R"(
Examples:
  klog-cluster promote backup
)";
  });
}
