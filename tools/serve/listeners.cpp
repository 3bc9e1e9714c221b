#include "tools/serve/listeners.h"

#include <algorithm>
#include <map>
#include <optional>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/text.h"

namespace klog {
namespace {

/// Removes a setting whose value has commas between its items.
std::vector<std::string> take_list(Properties& settings, const std::string& name) {
  std::vector<std::string> items;
  const auto setting = settings.extract(name);
  if (!setting) return items;
  for (const std::string_view item : split(setting.mapped(), ',')) {
    if (!trim(item).empty()) items.emplace_back(trim(item));
  }
  return items;
}

std::optional<std::string> find_value(const Properties& settings, const std::string& name) {
  const auto found = settings.find(name);
  return found != settings.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

ListenerSettings::ListenerSettings(Properties& settings) {
  for (const char* protocol : {"plaintext", "ssl", "sasl_plaintext", "sasl_ssl"})
    protocols_[protocol] = protocol;
  for (const std::string& entry : take_list(settings, "listener.security.protocol.map")) {
    const std::vector<std::string_view> parts = split(entry, ':');
    if (parts.size() != 2)
      fail(ErrorCode::invalid_argument, "listener.security.protocol.map: {} is not NAME:PROTOCOL",
           quote(entry));
    protocols_[to_lower(trim(parts[0]))] = to_lower(trim(parts[1]));
  }
  for (const std::string& name : take_list(settings, "controller.listener.names"))
    controllers_.insert(to_lower(name));
  if (controllers_.empty()) controllers_.insert("controller");
  bound_ = take_listeners(settings, "listeners");
  advertised_ = take_listeners(settings, "advertised.listeners");
  generalize(settings);
}

std::vector<ListenerSettings::Listener> ListenerSettings::take_listeners(Properties& settings,
                                                                         const std::string& setting) const {
  std::vector<Listener> listeners;
  for (const std::string& text : take_list(settings, setting)) {
    const size_t name_end = text.find("://");
    const bool is_own = name_end == std::string::npos || text.starts_with("kafka://") ||
                        text.starts_with("tcp://") || text.starts_with("ipc://");
    const std::string name = is_own ? "" : to_lower(text.substr(0, name_end));
    if (!controllers_.contains(name)) listeners.push_back({name, text});
  }
  return listeners;
}

void ListenerSettings::generalize(Properties& settings) const {
  const auto prefix_of = [](const std::string& name) { return fmt::format("listener.name.{}.", name); };
  for (const std::string& name : controllers_)
    std::erase_if(settings, [&](const auto& setting) { return setting.first.starts_with(prefix_of(name)); });

  std::set<std::string> names;
  for (const Listener& listener : bound_) {
    if (!listener.name.empty() || listener.text.starts_with("kafka://")) names.insert(listener.name);
  }
  std::set<std::string> specific;
  for (const auto& [setting, value] : settings) {
    for (const std::string& name : names) {
      if (std::string_view rest = setting; take_prefix(rest, prefix_of(name))) specific.emplace(rest);
    }
  }
  for (const std::string& setting : specific) {
    std::set<std::optional<std::string>> values;
    for (const std::string& name : names) {
      const auto own = settings.extract(prefix_of(name) + setting);
      values.insert(own ? std::optional(own.mapped()) : find_value(settings, setting));
    }
    if (values.size() > 1) {
      fail(ErrorCode::invalid_argument,
           "the listeners differ in {}, but klog has one for all kafka:// listeners", setting);
    }
    settings[setting] = values.begin()->value_or("");
  }
}

Endpoint ListenerSettings::endpoint_of(const Listener& listener, std::string_view setting,
                                       std::string_view protocol) const {
  if (listener.name.empty()) return Endpoint::parse(listener.text);
  const auto its_protocol = find_value(protocols_, listener.name);
  if (!its_protocol) {
    fail(ErrorCode::invalid_argument, "{} has {}, whose name is not in listener.security.protocol.map",
         setting, quote(listener.text));
  }
  if (*its_protocol != to_lower(protocol)) {
    fail(ErrorCode::invalid_argument,
         "{} has {}, whose protocol is {}, but the other settings make it {} for all kafka:// listeners",
         setting, quote(listener.text), quote(*its_protocol), protocol);
  }
  const std::string address = listener.text.substr(listener.text.find("://") + 3);
  return Endpoint::parse(fmt::format("kafka://{}{}", address.starts_with(':') ? "0.0.0.0" : "", address));
}

void ListenerSettings::fill(std::vector<Endpoint>& listen, std::vector<Endpoint>& advertise,
                            std::string_view protocol) const {
  std::vector<Listener> bound = listen.empty() ? bound_ : std::vector<Listener>();
  std::vector<Listener> advertised = advertise.empty() ? advertised_ : std::vector<Listener>();

  // Kafka pairs the two lists by name, so each advertised address moves to the place of its listener.
  const auto is_named = [](const Listener& listener) { return !listener.name.empty(); };
  const auto place_in = [](const std::vector<Listener>& list, const Listener& listener) {
    return std::ranges::find(list, listener.name, &Listener::name) - list.begin();
  };
  if (std::ranges::any_of(bound, is_named) && std::ranges::any_of(advertised, is_named)) {
    std::multimap<std::ptrdiff_t, Listener> by_place;
    for (const Listener& listener : advertised) {
      if (is_named(listener) && place_in(bound, listener) == std::ssize(bound))
        fail(ErrorCode::invalid_argument, "there is no listener for the advertised {}", quote(listener.text));
      by_place.emplace(place_in(bound, listener), listener);
    }
    advertised.clear();
    for (const auto& [place, listener] : by_place) advertised.push_back(listener);
    std::vector<Listener> with_address;
    std::vector<Listener> without_address;
    for (const Listener& listener : bound) {
      const bool lacks_address =
          is_named(listener) && place_in(advertised, listener) == std::ssize(advertised);
      (lacks_address ? without_address : with_address).push_back(listener);
    }
    bound = with_address;
    bound.insert(bound.end(), without_address.begin(), without_address.end());
  }
  for (const Listener& listener : bound) listen.push_back(endpoint_of(listener, "listeners", protocol));
  for (const Listener& listener : advertised)
    advertise.push_back(endpoint_of(listener, "advertised.listeners", protocol));
}

}  // namespace klog
