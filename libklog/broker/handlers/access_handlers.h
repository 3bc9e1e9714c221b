#pragma once

#include "libklog/broker/access/access_control.h"
#include "libklog/broker/access/access_requests.h"
#include "libklog/broker/handlers/call.h"
#include "libklog/broker/quotas/quota_requests.h"
#include "libklog/broker/quotas/quotas.h"
#include "libklog/metadata/store/metadata_store.h"
#include "libklog/protocol/messages/sasl.h"

// The requests about logins, users, access lists and quotas.

namespace klog {

// A login that is due never gets here: the connection's session sees to it.
inline SaslHandshakeResponse handle(const Call<SaslHandshakeRequest>& /*call*/) {
  return {KafkaError::illegal_sasl_state};
}
inline SaslAuthenticateResponse handle(const Call<SaslAuthenticateRequest>& /*call*/) {
  return {KafkaError::illegal_sasl_state, "no login is due on this connection"};
}

/// Answers any request of access_requests.h or quota_requests.h.
template <typename Request>
typename Request::Response handle(AccessControl& access, MetadataStore& store, const Notify& log,
                                  const Call<Request>& call) {
  const AccessFiles files{[&](std::string_view name) { return access.read_file(name); },
                          [&](std::string_view name, const AccessFiles::Edit& edit) {
                            store.edit_document(name, edit);
                            access.look_again();
                          }};
  try {
    return answer(files, call.request);
  } catch (const RetriableError& error) {
    return refusal_of(call.request, outcome_of(error, log, RetryAs::admin_request));
  } catch (const Error& error) {
    const bool is_clients_fault =
        error.code() == ErrorCode::invalid_argument || error.code() == ErrorCode::too_large;
    if (!is_clients_fault) log(error.what());
    return refusal_of(
        call.request,
        {is_clients_fault ? KafkaError::invalid_request : KafkaError::unknown_server_error, error.what()});
  }
}

inline AlterClientQuotasResponse handle(Quotas& quotas, AccessControl& access, MetadataStore& store,
                                        const Notify& log, const Call<AlterClientQuotasRequest>& call) {
  AlterClientQuotasResponse response = handle(access, store, log, call);
  quotas.look_again();
  return response;
}

}  // namespace klog
