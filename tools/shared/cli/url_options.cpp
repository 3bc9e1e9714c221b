#include "tools/shared/cli/url_options.h"

#include <mutex>

#include "libklog/base/text.h"
#include "libklog/client/cluster_address.h"
#include "libklog/client/foreign_settings.h"
#include "tools/shared/cli/completion.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/cli/settings_file.h"
#include "tools/shared/input/input_file.h"

namespace klog {
namespace {

Properties read_settings(const std::string& path) {
  InputFile input(path, /*is_text=*/false);
  ByteBuffer text;
  try {
    while (input.read(text, {}) != InputFile::Result::ended) {
      if (text.size() > mib) fail(ErrorCode::too_large, "it is over 1 MiB, too large for a file of settings");
    }
    Properties settings = without_harmless_settings(parse_settings_file(text.view()));
    for (const auto& [name, value] : settings) ClientOptions().set(name, value);
    return settings;
  } catch (const Error& error) {
    throw error.within(path);
  }
}

/// Each file is read once, as it may be a pipe. Any thread may ask.
const Properties& settings_in(const std::string& path) {
  static std::mutex mutex;
  static std::map<std::string, Properties> files;
  const std::lock_guard guard(mutex);
  if (!files.contains(path)) files.emplace(path, read_settings(path));
  return files.at(path);
}

/// host:9092/orders and kafka:/host/orders, unless there is such a directory.
void refuse_if_meant_as_url(std::string_view text) {
  const std::string_view first = text.substr(0, text.find('/'));
  const size_t colon = first.rfind(':');
  if (colon == std::string_view::npos || real_file_system().exists(first)) return;
  if (first.ends_with(':') || parse_integer<uint16_t>(first.substr(colon + 1)))
    fail(ErrorCode::invalid_argument,
         "a URL begins with kafka://, tcp:// or ipc://; if {0} is a path, write ./{0}", text);
}

Target topic_of_url(Target url) {
  if (url.kind != Target::Kind::topic)
    fail(ErrorCode::invalid_argument, "{0} names no topic; name one, like {0}/TOPIC", url.log_directory);
  return url;
}

/// To Kafka's tools, --config NAME=VALUE is a topic's setting.
std::string parse_file_name(const std::string& text) {
  if (text.find('=') != std::string::npos && !real_file_system().exists(text)) {
    fail(ErrorCode::invalid_argument,
         "it takes a file; give a topic's setting with -c NAME=VALUE, and the client's with -X NAME=VALUE");
  }
  return text;
}

}  // namespace

Target parse_existing_path(const std::string& text) {
  Target target = parse_target(real_file_system(), text);
  const auto namesake = target.kind == Target::Kind::topic ? real_file_system().info(text) : std::nullopt;
  if (namesake && namesake->type == FileType::directory)
    warn(fmt::format("{0} is taken as a topic; for the directory of that name, write {0}/", text));
  return target;
}

void UrlOptions::declare(Command& command) {
  std::vector<std::string> beginnings = ClientOptions::names();
  for (std::string& name : beginnings) name += '=';
  command
      .option("-X", "NAME=VALUE", "For URLs: a setting of the client, such as client.id=billing. Repeatable.",
              [this](const std::string& assignment) {
                const auto [name, value] = parse_assignment(assignment);
                ClientOptions().set(trim(name), trim(value));
                settings_[std::string(trim(name))] = trim(value);
              })
      .repeatable()
      .suggests(std::move(beginnings));
  command
      .option(
          "--config", "FILE",
          "For URLs: such settings, or a Kafka client's file; the place for passwords. -X wins over them.",
          store(file_, parse_file_name))
      .completes(complete_file);
  command.option("--connect-timeout", "DURATION",
                 "For URLs: how long to wait for a connection. Default: 10s.",
                 store(connect_timeout_, parse_duration));
  command.option("--retry-for", "DURATION", "For URLs: how long to retry, once connected. Default: 2m.",
                 store(retry_for_, parse_duration));
}

void UrlOptions::declare_side(Command& command, std::string_view name, std::string help,
                              std::optional<std::string>& file) {
  command.option(name, "FILE", std::move(help), store(file, parse_file_name)).completes(complete_file);
}

UrlOptions UrlOptions::with_file(const std::optional<std::string>& file) const {
  UrlOptions options = *this;
  if (file) options.settings_.merge(Properties(settings_in(*file)));
  return options;
}

std::optional<Target> UrlOptions::resolve(const std::string& text) const {
  // Also for a path, so that a file of something else is not passed over in silence.
  Properties settings = settings_;
  if (file_) settings.merge(Properties(settings_in(*file_)));
  if (!is_url(text)) {
    refuse_if_meant_as_url(text);
    return std::nullopt;
  }
  const Transport transport = text.starts_with("kafka://") ? Transport::kafka : Transport::zmq_tcp;
  ClientOptions options{.security = ClientSecurity::load(settings, transport)};
  for (const auto& [name, value] : settings) options.set(name, value);
  options.connect_timeout = connect_timeout_.value_or(options.connect_timeout);
  options.retry_for = retry_for_.value_or(options.retry_for);
  return parse_url(real_file_system(), text, options);
}

Target UrlOptions::existing(const std::string& text) const {
  const auto target = resolve(text);
  return target ? *target : parse_existing_path(text);
}

Target UrlOptions::to_write(const std::string& text) const {
  const auto target = resolve(text);
  return target ? topic_of_url(*target) : parse_target_to_write(real_file_system(), text);
}

Target UrlOptions::as_topic(const std::string& text) const {
  const auto target = resolve(text);
  return target ? topic_of_url(*target) : parse_topic_to_create(real_file_system(), text);
}

}  // namespace klog
