#include "tools/shared/cli/tool.h"
#include "tools/topic/subcommands.h"

int main(int argc, char** argv) {
  return klog::run_tool("klog-topic", argc, argv, [](klog::Command& tool) {
    klog::declare_create(tool);
    klog::declare_list(tool);
    klog::declare_describe(tool);
    klog::declare_alter(tool);
    klog::declare_delete(tool);
    klog::declare_trim(tool);
    klog::declare_du(tool);
    klog::declare_transactions(tool);
    tool.epilogue = R"(
Examples:
  klog-topic create data/orders --partitions 8 -c retention.ms=30d
  klog-topic describe data/orders
  klog-topic alter data --defaults -c segment.bytes=256M
  klog-topic trim data/orders-0 --before 1000
  klog-topic du data
  klog-topic transactions data
)";
  });
}
