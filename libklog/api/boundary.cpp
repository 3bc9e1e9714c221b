#include "libklog/api/boundary.h"

#include "libklog/client/cluster_address.h"
#include "libklog/client/transactions.h"

namespace klog::v1 {
namespace {

/// Spelt out, since the public numbers are fixed and the layers' are not.
ErrorCode public_code(klog::ErrorCode code) {
  switch (code) {
    case klog::ErrorCode::io: break;
    case klog::ErrorCode::no_space: return ErrorCode::no_space;
    case klog::ErrorCode::not_permitted: return ErrorCode::not_permitted;
    case klog::ErrorCode::not_found: return ErrorCode::not_found;
    case klog::ErrorCode::already_exists: return ErrorCode::already_exists;
    case klog::ErrorCode::busy: return ErrorCode::busy;
    case klog::ErrorCode::invalid_argument: return ErrorCode::invalid_argument;
    case klog::ErrorCode::bad_input: return ErrorCode::bad_input;
    case klog::ErrorCode::too_large: return ErrorCode::too_large;
    case klog::ErrorCode::unsupported: return ErrorCode::unsupported;
    case klog::ErrorCode::damaged: return ErrorCode::damaged;
    case klog::ErrorCode::condition_failed: return ErrorCode::condition_failed;
  }
  return ErrorCode::io;
}

}  // namespace

const char* version() noexcept { return KLOG_VERSION; }

Error::Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
Error::~Error() = default;

Error to_public(const klog::Error& error) {
  const bool is_in_doubt = dynamic_cast<const TransactionInDoubt*>(&error) != nullptr;
  return {is_in_doubt ? ErrorCode::in_doubt : public_code(error.code()), error.what()};
}

Target resolve_target(std::string_view text, const Connection& connection,
                      Target (*parse_path)(FileSystem&, std::string_view)) {
  if (!is_url(text)) return parse_path(real_file_system(), text);
  const Properties settings(connection.settings.begin(), connection.settings.end());
  const Transport transport = text.starts_with("kafka://") ? Transport::kafka : Transport::zmq_tcp;
  ClientOptions options{.connect_timeout = connection.connect_timeout,
                        .retry_for = connection.retry_for,
                        .security = ClientSecurity::load(settings, transport)};
  for (const auto& [name, value] : settings) options.set(name, value);
  return parse_url(real_file_system(), text, options);
}

}  // namespace klog::v1
