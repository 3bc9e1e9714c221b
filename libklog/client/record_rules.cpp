#include "libklog/client/record_rules.h"

namespace klog {

void RecordRules::update(const Topic& topic, const TopicSettings& settings, size_t server_max_bytes,
                         Timestamp now) {
  max_bytes_ = std::min(std::min<size_t>(settings.max_message_bytes, max_batch_bytes), server_max_bytes);
  is_limit_of_server_ = max_bytes_ == server_max_bytes;
  needs_key_ = settings.compacts;
  const bool keeps_timestamps = !settings.log_append_time;
  earliest_ = keeps_timestamps ? now - settings.max_timestamp_behind : Timestamp::min();
  latest_ = keeps_timestamps ? now + std::min(settings.max_timestamp_ahead, Timestamp::max() - now)
                             : Timestamp::max();
  const bool may_warn =
      keeps_timestamps && topic.has_policy && settings.deletes && settings.retention && !has_warned_;
  retention_ = settings.retention.value_or(Duration(0));
  is_retention_built_in_ = settings.retention_origin == SettingOrigin::built_in;
  retained_from_ = may_warn ? now - retention_ : Timestamp::min();
  unremarkable_from_ = std::max(earliest_, retained_from_);
}

[[gnu::noinline]] void RecordRules::check_closely(const Record& record) {
  if (needs_key_ && !record.key)
    fail(ErrorCode::bad_input, "the record has no key, which a compacted topic needs");
  if (record.timestamp == no_timestamp) return;
  if (record.timestamp < earliest_ || record.timestamp > latest_) {
    fail(ErrorCode::bad_input, "the timestamp {} is further from now than message.timestamp.{}.max.ms allows",
         format_timestamp(record.timestamp), record.timestamp < earliest_ ? "before" : "after");
  }
  if (record.timestamp >= retained_from_) return;
  notify_(
      fmt::format("a record dated {} is already older than the topic's retention.ms of {}, so retention may "
                  "delete it {}",
                  format_timestamp(record.timestamp), format_duration(retention_),
                  is_retention_built_in_ ? "that long after this write" : "at once"));
  has_warned_ = true;
  retained_from_ = Timestamp::min();
  unremarkable_from_ = earliest_;
}

void RecordRules::refuse_size(const Record& record, size_t batch_bytes) const {
  const size_t own_bytes =
      record.key.value_or("").size() + record.value.value_or("").size() + record.headers.encoded.size();
  fail(ErrorCode::too_large, "the record has {} bytes, {} in a batch, which is over {}", own_bytes,
       batch_bytes, describe_size_limit());
}

std::string RecordRules::describe_size_limit() const {
  if (max_bytes_ >= max_batch_bytes) return "klog's limit of " + format_size(max_batch_bytes);
  return fmt::format(
      "the limit of {}; raise {}", max_bytes_,
      is_limit_of_server_ ? "the server's socket.request.max.bytes" : "the topic's max.message.bytes");
}

}  // namespace klog
