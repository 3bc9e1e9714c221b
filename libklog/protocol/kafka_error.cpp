#include "libklog/protocol/kafka_error.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace klog {
namespace {

using enum KafkaError;

struct Meaning {
  KafkaError error;
  std::string_view words;
  Reaction remedy = Reaction::none;
};

constexpr auto meanings = std::to_array<Meaning>({
    {unknown_server_error, "unknown server error"},
    {none, "no error"},
    {offset_out_of_range, "offset out of range"},
    {corrupt_message, "corrupt message", Reaction::retry},
    {unknown_topic_or_partition, "unknown topic or partition", Reaction::refresh_metadata_and_retry},
    {leader_not_available, "leader not available", Reaction::refresh_metadata_and_retry},
    {not_leader_or_follower, "not leader or follower", Reaction::refresh_metadata_and_retry},
    {request_timed_out, "request timed out", Reaction::retry},
    {replica_not_available, "replica not available", Reaction::refresh_metadata_and_retry},
    {message_too_large, "message too large"},
    {offset_metadata_too_large, "offset metadata too large"},
    {network_exception, "network exception", Reaction::refresh_metadata_and_retry},
    {coordinator_load_in_progress, "coordinator load in progress", Reaction::retry},
    {coordinator_not_available, "coordinator not available", Reaction::retry},
    {not_coordinator, "not coordinator", Reaction::retry},
    {invalid_topic, "invalid topic"},
    {record_list_too_large, "record list too large"},
    {not_enough_replicas, "not enough replicas", Reaction::retry},
    {not_enough_replicas_after_append, "not enough replicas after append", Reaction::retry},
    {invalid_required_acks, "invalid required acks"},
    {illegal_generation, "illegal generation"},
    {inconsistent_group_protocol, "inconsistent group protocol"},
    {invalid_group_id, "invalid group id"},
    {unknown_member_id, "unknown member id"},
    {invalid_session_timeout, "invalid session timeout"},
    {rebalance_in_progress, "rebalance in progress"},
    {invalid_commit_offset_size, "invalid commit offset size"},
    {topic_authorization_failed, "topic authorization failed"},
    {group_authorization_failed, "group authorization failed"},
    {cluster_authorization_failed, "cluster authorization failed"},
    {invalid_timestamp, "invalid timestamp"},
    {unsupported_sasl_mechanism, "unsupported SASL mechanism"},
    {illegal_sasl_state, "illegal SASL state"},
    {unsupported_version, "unsupported version"},
    {topic_already_exists, "topic already exists"},
    {invalid_partitions, "invalid partitions"},
    {invalid_replication_factor, "invalid replication factor"},
    {invalid_replica_assignment, "invalid replica assignment"},
    {invalid_config, "invalid config"},
    {not_controller, "not controller", Reaction::retry},
    {invalid_request, "invalid request"},
    {unsupported_for_message_format, "unsupported for message format"},
    {policy_violation, "policy violation"},
    {out_of_order_sequence_number, "out of order sequence number"},
    {duplicate_sequence_number, "duplicate sequence number"},
    {invalid_producer_epoch, "invalid producer epoch"},
    {invalid_txn_state, "invalid transaction state"},
    {invalid_producer_id_mapping, "invalid producer id mapping"},
    {invalid_transaction_timeout, "invalid transaction timeout"},
    {concurrent_transactions, "concurrent transactions", Reaction::retry},
    {transaction_coordinator_fenced, "transaction coordinator fenced"},
    {transactional_id_authorization_failed, "transactional id authorization failed"},
    {security_disabled, "security disabled"},
    {operation_not_attempted, "operation not attempted"},
    {kafka_storage_error, "kafka storage error", Reaction::refresh_metadata_and_retry},
    {log_dir_not_found, "log directory not found"},
    {sasl_authentication_failed, "SASL authentication failed"},
    {unknown_producer_id, "unknown producer id"},
    {non_empty_group, "non empty group"},
    {group_id_not_found, "group id not found"},
    {fetch_session_id_not_found, "fetch session id not found", Reaction::retry},
    {invalid_fetch_session_epoch, "invalid fetch session epoch", Reaction::retry},
    {fenced_leader_epoch, "fenced leader epoch", Reaction::refresh_metadata_and_retry},
    {unknown_leader_epoch, "unknown leader epoch", Reaction::retry},
    {unsupported_compression_type, "unsupported compression type"},
    {offset_not_available, "offset not available", Reaction::retry},
    {member_id_required, "member id required"},
    {preferred_leader_not_available, "preferred leader not available"},
    {group_max_size_reached, "group max size reached"},
    {fenced_instance_id, "fenced instance id"},
    {eligible_leaders_not_available, "eligible leaders not available"},
    {election_not_needed, "election not needed"},
    {no_reassignment_in_progress, "no reassignment in progress"},
    {group_subscribed_to_topic, "group subscribed to topic"},
    {invalid_record, "invalid record"},
    {unstable_offset_commit, "unstable offset commit", Reaction::retry},
    {throttling_quota_exceeded, "throttling quota exceeded", Reaction::retry},
    {producer_fenced, "producer fenced"},
    {resource_not_found, "resource not found"},
    {duplicate_resource, "duplicate resource"},
    {unacceptable_credential, "unacceptable credential"},
    {unknown_topic_id, "unknown topic id", Reaction::refresh_metadata_and_retry},
    {transactional_id_not_found, "transactional id not found"},
    {fetch_session_topic_id_error, "fetch session topic id error", Reaction::retry},
    {fenced_member_epoch, "fenced member epoch"},
    {unreleased_instance_id, "unreleased instance id"},
    {unsupported_assignor, "unsupported assignor"},
    {stale_member_epoch, "stale member epoch"},
    {mismatched_endpoint_type, "mismatched endpoint type"},
    {unsupported_endpoint_type, "unsupported endpoint type"},
    {transaction_abortable, "transaction abortable"},
    {invalid_regular_expression, "invalid regular expression"},
});

Meaning meaning_of(KafkaError error) {
  const auto* found = std::ranges::find(meanings, error, &Meaning::error);
  return found == meanings.end() ? Meaning{error, "the server refused"} : *found;
}

}  // namespace

std::string describe(KafkaError error) {
  return fmt::format("{} (Kafka error {})", meaning_of(error).words, static_cast<int>(error));
}

Reaction reaction_to(KafkaError error) { return meaning_of(error).remedy; }

}  // namespace klog
