#include "tools/mirror/plan_report.h"

#include "tools/shared/output/json_writer.h"
#include "tools/shared/output/report.h"

namespace klog {
namespace {

std::string_view action_of(const TopicPlan& topic) {
  if (topic.failure) return "fail";
  if (!topic.refusals.empty()) return "refuse";
  if (topic.settings.creates) return "create";
  return topic.settings.alters() ? "alter" : "append";
}

Cell settings_cell(const Properties& settings) {
  std::string text;
  ByteBuffer json;
  JsonWriter writer(json);
  writer.begin_object();
  for (const auto& [name, value] : settings) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, printable(value));
    writer.name(name).string(value);
  }
  writer.end_object();
  return Cell::of(text.empty() ? "-" : text, std::string(json.view()));
}

}  // namespace

void print_plan(const MirrorPlan& plan, bool json) {
  Output output;
  Report topics(output, {{"topic"}, {"destination"}, {"action"}, {"partitions"}, {"settings"}}, json);
  for (const TopicPlan& topic : plan.topics) {
    const TopicChange& change = topic.settings.change;
    topics.add({topic.route.source.topic, topic.route.destination.topic, action_of(topic), change.partitions,
                settings_cell(change.set)});
  }
  topics.finish();

  if (!json && !plan.topics.empty()) output.write("\n");
  Report partitions(output, {{"topic"}, {"partition"}, {"from"}, {"offsets"}}, json);
  for (const TopicPlan& topic : plan.topics) {
    for (const PartitionPlan& one : topic.partitions)
      partitions.add({topic.route.source.topic, one.partition, one.pending.start, one.pending.size()});
  }
  partitions.finish();

  if (!json && !plan.groups.empty()) output.write("\n");
  Report groups(output, {{"group"}, {"topic"}, {"partition"}, {"committed"}}, json);
  for (const auto& [group, offsets] : plan.groups) {
    for (const auto& [id, commit] : offsets) groups.add({group, id.topic, id.partition, commit.offset});
  }
  groups.finish();
}

}  // namespace klog
