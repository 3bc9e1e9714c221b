#include "tools/group/subcommands.h"
#include "tools/shared/cli/tool.h"

int main(int argc, char** argv) {
  return klog::run_tool("klog-group", argc, argv, [](klog::Command& tool) {
    klog::declare_run(tool);
    klog::declare_list(tool);
    klog::declare_describe(tool);
    klog::declare_reset(tool);
    klog::declare_delete(tool);
    klog::declare_export(tool);
    klog::declare_import(tool);
    tool.epilogue = R"(
Examples:
  klog-group run data/jobs workers -f --dead-letter data/failed -- ./do-job
  klog-group describe data workers --max-lag 1000
  klog-group reset data/jobs workers --to 2h --dry-run
)";
  });
}
