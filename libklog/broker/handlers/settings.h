#pragma once

#include "libklog/metadata/store/metadata_cache.h"
#include "libklog/metadata/store/metadata_store.h"
#include "libklog/protocol/messages/describe_configs.h"

// The settings of topics and brokers, in the protocol's terms. Each refusal is an ApiError with Kafka's code.

namespace klog {

using DescribedSettings = std::vector<DescribeConfigsResponse::Setting>;

/// Returns the value in the form in which it is stored. A bad name or value is refused with INVALID_CONFIG.
std::string checked_setting(std::string_view name, const std::optional<std::string>& value,
                            SettingScope scope);

/// Describes every setting of a topic whose own settings are `own`. If `own` is null, it describes the
/// defaults instead, by their names on a broker.
DescribedSettings describe_settings(const Properties& defaults, const Properties* own);

/// The settings of a topic or of a broker, as a client names and changes them. A broker's are the defaults of
/// the log directory, and its throttles for moves.
class SettingsResource {
 public:
  /// A resource that does not exist is refused.
  SettingsResource(MetadataCache& cache, ResourceType type, std::string name);

  bool is_topic() const { return type_ == ResourceType::topic; }

  // These functions take a setting by the name that a client gives it. Only write_to() stores the changes.
  bool is_list(const std::string& name) const;
  std::string value_of(const std::string& name) const;
  void set(const std::string& name, const std::optional<std::string>& value);
  void unset(const std::string& name);
  void unset_all();

  void write_to(MetadataStore& store) const;

 private:
  std::string setting_of(const std::string& name) const;
  bool is_throttle(const std::string& name) const;
  void write_throttles_to(MetadataStore& store) const;

  MetadataCache& cache_;
  ResourceType type_;
  std::string name_;
  // All three use the names of topic settings, also for a broker.
  Properties before_;  ///< The resource's own settings, as they were read.
  Properties own_;     ///< The same, with the client's changes.
  Properties set_;     ///< Only the values that the client has set.
  /// The changes to a broker's throttles. One without a value is removed.
  std::map<std::string, std::optional<int64_t>> throttles_;
};

}  // namespace klog
