#include "tools/shared/cli/group_options.h"

#include "libklog/base/escape.h"
#include "libklog/client/group_admin.h"
#include "libklog/group/group_name.h"

namespace klog {
namespace {

OffsetReset parse_reset(const std::string& text) {
  if (text == "earliest") return OffsetReset::earliest;
  if (text == "latest") return OffsetReset::latest;
  if (text == "fail") return OffsetReset::fail;
  fail(ErrorCode::invalid_argument, "{} is not one of earliest, latest, fail", quote(text));
}

}  // namespace

std::vector<std::string> complete_group(std::string_view /*word*/,
                                        const std::vector<std::string>& arguments) {
  if (arguments.empty()) return {};
  return make_group_admin(real_file_system(), parse_target(real_file_system(), arguments.front()),
                          ignore_notice)
      ->names();
}

Option& takes_group(Option& option, std::string& group) {
  option.take = [&group](const std::string& name) {
    check_group_name(name);
    group = name;
  };
  return option.completes(complete_group);
}

Option& declare_reset_policy(Command& command, OffsetReset& reset, bool& accepts_losses) {
  return command
      .option("--reset", "POLICY",
              "Where a new group starts: earliest (default) or latest. Either also makes deleted records a "
              "mere warning. With fail, a new group and deleted records stop it with status 4.",
              [&reset, &accepts_losses](const std::string& text) {
                reset = parse_reset(text);
                accepts_losses = reset != OffsetReset::fail;
              })
      .suggests({"earliest", "latest", "fail"});
}

ReadEvents events_for(const Notify& notice, bool& has_lost) {
  return {.notice = notice, .lost = [notice, &has_lost](const TopicPartition& id, OffsetRange offsets) {
            has_lost = true;
            notice(describe_loss(id, offsets));
          }};
}

}  // namespace klog
