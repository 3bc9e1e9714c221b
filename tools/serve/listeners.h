#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "libklog/format/properties.h"
#include "libklog/net/endpoint.h"

namespace klog {

/// The listeners in a broker's file. Kafka names each, as in OUTSIDE://host:9092, and gives the protocol of
/// each name in listener.security.protocol.map. klog's own URLs may stand among them. A mistake is an
/// ErrorCode::invalid_argument.
class ListenerSettings {
 public:
  /// Takes the settings about listeners out of `settings`, and leaves out those of a KRaft controller. A
  /// setting like listener.name.outside.ssl.client.auth becomes the general one, since all kafka://
  /// listeners have the same.
  explicit ListenerSettings(Properties& settings);

  /// Fills whichever of the two no flag has filled. The advertised addresses of a transport belong to its
  /// first listeners, in order. Each of Kafka's listeners must have `protocol`, such as "SASL_SSL".
  void fill(std::vector<Endpoint>& listen, std::vector<Endpoint>& advertise, std::string_view protocol) const;

 private:
  struct Listener {
    std::string name;  ///< In lower case. Empty for a URL of klog's.
    std::string text;  ///< As it is written.
  };

  std::vector<Listener> take_listeners(Properties& settings, const std::string& setting) const;
  void generalize(Properties& settings) const;
  Endpoint endpoint_of(const Listener& listener, std::string_view setting, std::string_view protocol) const;

  Properties protocols_;  ///< By the names of listeners, both in lower case.
  std::set<std::string, std::less<>> controllers_;
  std::vector<Listener> bound_;
  std::vector<Listener> advertised_;
};

}  // namespace klog
