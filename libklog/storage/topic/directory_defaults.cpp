#include "libklog/storage/topic/directory_defaults.h"

#include "libklog/base/text.h"
#include "libklog/storage/topic/setting_catalog.h"

namespace klog {

DirectoryDefaults DirectoryDefaults::migrated(Properties settings) {
  settings.emplace(maintenance_interval_setting, "-1");
  return {std::move(settings)};
}

Properties DirectoryDefaults::in_force() const {
  Properties all = of_server;
  all.insert(lasting.begin(), lasting.end());
  return all;
}

DirectoryDefaults DirectoryDefaults::after_server_start(const Properties& configured) const {
  DirectoryDefaults next{lasting};
  for (const auto& [name, value] : configured) {
    const auto found = lasting.find(name);
    if (found == lasting.end() || found->second != value) next.of_server[name] = value;
  }
  for (const auto& [name, value] : of_server) {
    if (!configured.contains(name) && deletes_sooner(name, value_in(lasting, name), value))
      next.of_server[name] = value;
  }
  return next;
}

std::optional<Duration> maintenance_interval(const Properties& defaults) {
  const int64_t ms = parse_integer<int64_t>(value_in(defaults, maintenance_interval_setting)).value();
  return ms > 0 ? std::optional(Duration(ms)) : std::nullopt;
}

}  // namespace klog
