#pragma once

#include "libklog/protocol/api.h"
#include "libklog/protocol/messages/leader_hint.h"

namespace klog {

/// The session id of a fetch that has no session.
constexpr int32_t no_fetch_session = 0;
/// The epoch of a fetch that wants no session. Epoch 0 asks for a new one. Both close the one that they name.
constexpr int32_t no_session_epoch = -1;

constexpr int32_t next_session_epoch(int32_t epoch) { return epoch == INT32_MAX ? 1 : epoch + 1; }

struct FetchResponse {
  static constexpr int16_t first_version_by_id = 13;

  struct Aborted {
    int64_t producer_id = 0;
    Offset first_offset{-1};

    void describe(Wire& wire) {
      wire(producer_id);
      wire(first_offset);
    }
  };

  struct Partition {
    int32_t partition = 0;
    KafkaError error = KafkaError::none;
    Offset high_watermark{-1};
    Offset last_stable{-1};
    Offset log_start{-1};
    std::optional<std::vector<Aborted>> aborted = {};
    int32_t preferred_replica = -1;
    Records records = {};
    std::optional<CurrentLeader> current_leader = {};

    void describe(Wire& wire) {
      wire(partition);
      wire(error);
      wire(high_watermark);
      wire(last_stable);
      wire(log_start, since(5));
      wire(aborted);
      wire(preferred_replica, since(11));
      wire(records);
      wire.tagged(1, current_leader);
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  int32_t session_id = no_fetch_session;
  ByTopic<Partition> topics = {};
  std::optional<LeaderAddresses> leaders = {};

  void describe(Wire& wire) {
    wire.name_topics_by_id(since(first_version_by_id));
    wire(throttle_ms);
    wire(error, since(7));
    wire(session_id, since(7));
    wire(topics);
    wire.tagged(0, leaders, since(16));
  }
};

struct FetchRequest {
  static constexpr Api api{1, "Fetch", {4, 18}, 12};
  using Response = FetchResponse;
  static constexpr int16_t first_version_by_id = Response::first_version_by_id;
  static constexpr int16_t first_version_with_hints = 16;

  /// Takes the place of `replica_id` in newer versions.
  struct Replica {
    int32_t id = -1;
    int64_t epoch = -1;

    void describe(Wire& wire) {
      wire(id);
      wire(epoch);
    }
  };

  struct Partition {
    int32_t partition = 0;
    LeaderEpoch current_leader_epoch{-1};
    Offset offset{-1};
    LeaderEpoch last_fetched_epoch{-1};
    Offset log_start{-1};
    int32_t max_bytes = 0;

    bool operator==(const Partition&) const = default;

    void describe(Wire& wire) {
      wire(partition);
      wire(current_leader_epoch, since(9));
      wire(offset);
      wire(last_fetched_epoch, since(12));
      wire(log_start, since(5));
      wire(max_bytes);
    }
  };

  int32_t replica_id = -1;
  int32_t max_wait_ms = 0;
  int32_t min_bytes = 0;
  int32_t max_bytes = INT32_MAX;
  bool only_committed = false;
  int32_t session_id = no_fetch_session;
  int32_t session_epoch = no_session_epoch;
  ByTopic<Partition> topics = {};
  ByTopic<int32_t> forgotten = {};
  std::string rack = {};
  std::optional<Replica> replica = {};

  bool is_from_replica() const { return (replica ? replica->id : replica_id) >= 0; }

  void describe(Wire& wire) {
    wire.name_topics_by_id(since(first_version_by_id));
    wire(replica_id, until(14));
    wire(max_wait_ms);
    wire(min_bytes);
    wire(max_bytes);
    wire(only_committed);
    wire(session_id, since(7));
    wire(session_epoch, since(7));
    wire(topics);
    wire(forgotten, since(7));
    wire(rack, since(11));
    wire.tagged(1, replica, since(15));
  }
};

}  // namespace klog
