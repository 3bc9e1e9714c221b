#include "libklog/broker/handlers/data_path.h"
#include "libklog/broker/handlers/pending_reply.h"
#include "libklog/format/transaction_state.h"

namespace klog {

void handle(DataPath& path, Call<DeleteRecordsRequest> call) {
  LeaderFinder leaders(path);
  const Deadline deadline = deadline_of(call.request.timeout_ms);
  answer_each_partition(
      std::move(call), path.log, [&](const std::string& topic, const auto& asked, auto answer) {
        // Without its decision, a transaction would never get its markers.
        if (topic == transaction_state_topic)
          refuse(KafkaError::invalid_topic, "only the broker writes to {}", topic);
        leaders.leader(topic, asked.partition)
            ->trim(asked.before, deadline, [answer](const Outcome& outcome, Offset log_start) {
              answer->error = outcome.error;
              answer->log_start = log_start;
            });
      });
}

}  // namespace klog
