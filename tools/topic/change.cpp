// The subcommands that change which topics there are and what settings they have.

#include "libklog/client/admin.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/completion.h"
#include "tools/shared/cli/messages.h"
#include "tools/topic/subcommands.h"

namespace klog {
namespace {

struct ChangeOptions {
  std::string target;
  UrlOptions urls;
  TopicChange change;
  bool defaults = false;
  bool force = false;
  bool tolerant = false;  ///< It is no error if there is nothing to do.
};

std::shared_ptr<ChangeOptions> declare_target(Command& command, std::string help) {
  auto options = std::make_shared<ChangeOptions>();
  command.argument("TARGET", std::move(help), store(options->target)).completes(complete_target);
  options->urls.declare(command);
  return options;
}

void check_replicas(const ChangeOptions& options) {
  if (!is_url(options.target) && options.change.replicas > 1)
    fail(ErrorCode::invalid_argument, "a path holds exactly one replica; more need a cluster");
}

std::unique_ptr<Admin> admin_of(const Target& target) { return make_admin(real_file_system(), target, warn); }

Target existing_topic(const ChangeOptions& options, std::string_view other_way = "") {
  const std::string& text = options.target;
  Target target = options.urls.existing(text);
  if (target.kind == Target::Kind::topic) return target;
  if (target.kind == Target::Kind::partition) {
    fail(ErrorCode::invalid_argument, "{} is one partition; name its topic, {}", text,
         target.path.parent_path() / target.topic);
  }
  fail(ErrorCode::invalid_argument, "{} is not a topic; name one, like DIRECTORY/TOPIC{}", text, other_way);
}

ExitStatus create_topic(const ChangeOptions& options) {
  check_replicas(options);
  const Target target = options.urls.as_topic(options.target);
  const auto create = [&] {
    admin_of(target)->create(target.topic, options.change);
    tell(fmt::format("created {}", target.path));
  };
  options.tolerant ? static_cast<void>(unless_error(ErrorCode::already_exists, create)) : create();
  return ExitStatus::done;
}

/// Keys then go to other partitions, and compaction never compares records across partitions.
void refuse_to_grow_compacted(Admin& admin, const TopicChange& change, const Target& target) {
  const Topic topic = admin.topics().at(0);
  if (*change.partitions <= topic.partition_count()) return;
  Properties settings = topic.settings;
  for (const std::string& name : change.unset) settings.erase(name);
  for (const auto& [name, value] : change.set) settings[name] = value;
  settings.merge(admin.defaults());
  if (settings["cleanup.policy"].find("compact") == std::string::npos) return;
  fail(ErrorCode::unsupported,
       "{} is compacted; with more partitions most keys move, and their old values stay where they are for "
       "good; copy it into a new topic, or give --force",
       target.path);
}

ExitStatus alter_topic(const ChangeOptions& options) {
  check_replicas(options);
  const TopicChange& change = options.change;
  if (!change.partitions && change.set.empty() && change.unset.empty()) {
    fail(ErrorCode::invalid_argument, "nothing to alter; give --partitions, -c or --unset");
  }
  if (options.defaults) {
    std::optional<Target> existing;
    unless_error(ErrorCode::not_found, [&] { existing = options.urls.existing(options.target); });
    const Target target = existing ? *existing : parse_as_directory(options.target);
    if (target.kind != Target::Kind::directory)
      fail(ErrorCode::invalid_argument, "--defaults is for a log directory, and {} is none", target.path);
    admin_of(target)->alter_defaults(change);
  } else {
    const Target target = existing_topic(options, ", or add --defaults for a log directory");
    const auto admin = admin_of(target);
    if (change.partitions && !options.force) refuse_to_grow_compacted(*admin, change, target);
    admin->alter(target.topic, change);
  }
  tell(fmt::format("altered {}", options.target));
  return ExitStatus::done;
}

ExitStatus delete_topic(const ChangeOptions& options) {
  const auto remove = [&] {
    const Target target = existing_topic(options);
    admin_of(target)->remove(target.topic);
    tell(fmt::format("deleted {}", target.path));
  };
  options.tolerant ? static_cast<void>(unless_error(ErrorCode::not_found, remove)) : remove();
  return ExitStatus::done;
}

}  // namespace

void declare_create(Command& tool) {
  Command& command = tool.subcommand("create", "Create a topic, and its log directory if that is missing.");
  const auto options = declare_target(command, "The new topic, like data/orders.");
  declare_topic_change(command, options->change, "How many partitions it has. Default: 1.",
                       "A setting, by Kafka's name, such as retention.ms=30d. Repeatable.");
  declare_replicas(command, options->change);
  command.flag("--if-not-exists", "Leave a topic that exists as it is, without an error.", options->tolerant);
  declare_verbose(command);
  command.run = [options] { return create_topic(*options); };
}

void declare_alter(Command& tool) {
  Command& command = tool.subcommand("alter", "Add partitions to a topic, or change settings.");
  const auto options = declare_target(command, "A topic; with --defaults, a log directory.");
  declare_topic_change(command, options->change, "Raise the number of partitions to N.",
                       "Change a setting. Repeatable.");
  command
      .option("--unset", "NAME", "Let a setting fall back to its default. Repeatable.",
              collect(options->change.unset))
      .repeatable()
      .completes(complete_setting_name);
  declare_replicas(command, options->change);
  command.flag("--force", "Add partitions even to a compacted topic.", options->force);
  command.flag("--defaults",
               "Change what applies to each topic of the directory that does not say otherwise.",
               options->defaults);
  declare_verbose(command);
  command.run = [options] { return alter_topic(*options); };
}

void declare_delete(Command& tool) {
  Command& command = tool.subcommand("delete", "Delete one topic, with all its records.");
  const auto options = declare_target(command, "The topic.");
  command.flag("--if-exists", "A missing topic is no error.", options->tolerant);
  declare_verbose(command);
  command.run = [options] { return delete_topic(*options); };
}

}  // namespace klog
