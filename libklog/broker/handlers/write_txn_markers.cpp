#include "libklog/broker/handlers/data_path.h"
#include "libklog/broker/handlers/pending_reply.h"

namespace klog {
namespace {

/// The request names no timeout.
constexpr Duration marker_timeout = std::chrono::seconds(30);

/// Only operators send this request to klog. The coordinator's epoch that one names is not stored, since one
/// that is too high would shut out the markers of the real coordinator, and so block the id for good.
MarkerRequest marker_request_of(const WriteTxnMarkersRequest::Marker& asked, Deadline deadline) {
  if (asked.producer_id < 0 || asked.epoch < 0)
    refuse(KafkaError::invalid_request, "a marker needs a producer's id and epoch");
  const ControlType type = asked.commits ? ControlType::commit : ControlType::abort;
  return {.marker = {asked.producer_id, asked.epoch, type},
          .has_bumped_epoch = asked.transaction_version >= 2,
          .is_from_operator = true,
          .deadline = deadline};
}

}  // namespace

void handle(DataPath& path, Call<WriteTxnMarkersRequest> call) {
  const auto pending = std::make_shared<PendingReply<WriteTxnMarkersRequest>>(std::move(call));
  const std::vector<WriteTxnMarkersRequest::Marker>& markers = pending->call.request.markers;
  // The error stays if a server that stops drops its work.
  const auto unanswered = [](const std::string&, int32_t partition) {
    return PartitionOutcome{partition, KafkaError::not_leader_or_follower};
  };
  for (const auto& asked : markers)
    pending->response.markers.push_back({asked.producer_id, answer_each(asked.topics, unanswered)});

  LeaderFinder leaders(path);
  const Deadline deadline = deadline_after(marker_timeout);
  for (size_t index = 0; index < markers.size(); ++index) {
    for (auto& topic : pending->response.markers[index].topics) {
      for (PartitionOutcome& answer : topic.partitions) {
        const Outcome queued = attempt(path.log, [&] {
          MarkerRequest request = marker_request_of(markers[index], deadline);
          request.done = [pending, &answer](const Outcome& outcome, bool /*has_written*/) {
            answer.error = outcome.error;
          };
          leaders.leader(topic.name, answer.partition)->append_marker(std::move(request));
        });
        if (queued.error != KafkaError::none) answer.error = queued.error;
      }
    }
  }
}

}  // namespace klog
