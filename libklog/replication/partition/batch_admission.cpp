#include "libklog/replication/partition/batch_admission.h"

#include <array>

#include "libklog/format/record_decoder.h"

namespace klog {
namespace {

using enum KafkaError;

void check_size(size_t size, const TopicSettings& settings) {
  if (std::cmp_greater(size, settings.max_message_bytes)) {
    refuse(message_too_large, "the batch has {} bytes, and the topic's max.message.bytes is {}", size,
           settings.max_message_bytes);
  }
  if (std::cmp_greater(size, settings.segment_bytes)) {
    refuse(record_list_too_large, "the batch has {} bytes, and the topic's segment.bytes is {}", size,
           settings.segment_bytes);
  }
}

void check_header(Bytes sent, const AdmissionRules& rules) {
  const BatchCheck check = check_batch(sent);
  if (check == BatchCheck::bad_magic || check == BatchCheck::bad_length)
    refuse(corrupt_message, "{}", describe(check));
  if (check == BatchCheck::cut_short || check == BatchCheck::too_large ||
      Batch(sent).bytes().size() != sent.size()) {
    refuse(invalid_record, "each partition must get exactly one whole batch");
  }
  const Batch batch(sent);
  if (batch.is_legacy()) refuse(invalid_record, "only batches of format v2 are accepted");
  if (batch.codec() == Codec::zstd && !rules.allows_zstd)
    refuse(unsupported_compression_type, "zstd needs Produce v7");
  if (batch.base_offset() != Offset(0)) refuse(invalid_record, "the batch's base offset must be 0");
  check_size(sent.size(), rules.settings);
  if (check == BatchCheck::bad_crc) refuse(corrupt_message, "{}", describe(check));
  if (batch.record_count() < 1 || batch.record_count() != batch.next_offset().value) {
    refuse(invalid_record, "the batch's count of records does not fit its offsets");
  }
  if (batch.is_control() || batch.delete_horizon())
    refuse(invalid_record, "only a broker may write such a batch");
  if (batch.is_transactional() && (batch.producer().id < 0 || batch.producer().epoch < 0))
    refuse(invalid_record, "the batch is transactional, but has no producer");
  if (batch.producer().id >= 0 && batch.producer().base_sequence < 0)
    refuse(invalid_record, "the batch has a producer but no sequence number");
  if (batch.has_log_append_time() && !rules.settings.log_append_time)
    refuse(invalid_timestamp, "only a broker may set the log-append time");
}

/// A few compressed bytes can hold millions of bad records, and the reply must not grow with them.
constexpr size_t max_record_errors = 10'000;

KafkaError fault_of(const Record& record, const AdmissionRules& rules) {
  const TopicSettings& settings = rules.settings;
  if (settings.compacts && !record.key) return invalid_record;
  if (settings.log_append_time || record.timestamp == no_timestamp) return none;
  const bool is_out_of_range = record.timestamp < Timestamp() ||
                               rules.now - record.timestamp > settings.max_timestamp_behind ||
                               record.timestamp - rules.now > settings.max_timestamp_ahead;
  return is_out_of_range ? invalid_timestamp : none;
}

[[gnu::cold]] std::string describe_fault(const Record& record, KafkaError fault) {
  if (fault == invalid_record)
    return fmt::format("record {} has no key, which a compacted topic needs", record.offset);
  return fmt::format("the timestamp {} of record {} is out of range", format_timestamp(record.timestamp),
                     record.offset);
}

/// Returns the largest timestamp.
Timestamp check_records(const Batch& batch, const AdmissionRules& rules) {
  RecordDecoder decoder(rules.max_inflated_bytes);
  std::array<Record, 32> run;
  Timestamp newest = no_timestamp;
  KafkaError error = none;
  RefusedRecords::RecordErrors faults;
  try {
    decoder.open(batch);
    while (const size_t count = decoder.next(run)) {
      for (const Record& record : std::span(run).first(count)) {
        newest = std::max(newest, record.timestamp);
        const KafkaError fault = fault_of(record, rules);
        if (fault == none) continue;
        if (error != invalid_timestamp) error = fault;  // As in Kafka, that code outweighs the other.
        if (faults.size() < max_record_errors)
          faults.push_back({static_cast<int32_t>(record.offset.value), describe_fault(record, fault)});
      }
    }
  } catch (const Error& cause) {
    throw ApiError(cause.code() == ErrorCode::too_large ? message_too_large : invalid_record, cause.what());
  }
  if (error == none) return newest;
  const std::string first = faults.front().message.value();
  throw RefusedRecords(error, first, std::move(faults));
}

void recompress(const Batch& batch, const Compression& compression, ByteBuffer& out) {
  ByteBuffer records;
  decompress(batch.codec(), batch.bytes().substr(batch_layout::records), records);
  out.clear();
  out.append(batch.bytes().substr(0, batch_layout::records));
  compress(compression, records.view(), out);
  BatchEditor(out.span())
      .set_attributes((batch.attributes() & ~batch_attribute::codec_mask) |
                      static_cast<int>(compression.codec));
}

}  // namespace

std::span<char> admit_batch(std::span<char> sent, const AdmissionRules& rules, ByteBuffer& scratch) {
  check_header(Bytes(sent.data(), sent.size()), rules);
  const Batch batch = BatchEditor(sent).view();
  const Timestamp newest = check_records(batch, rules);
  const auto& compression = rules.settings.compression;
  const bool changes_codec = compression && compression->codec != batch.codec();
  if (!changes_codec && newest == batch.max_timestamp()) return sent;

  if (changes_codec) {
    recompress(batch, *compression, scratch);
    check_size(scratch.size(), rules.settings);
  }
  const std::span<char> stored = changes_codec ? scratch.span() : sent;
  BatchEditor(stored).set_max_timestamp(newest);
  BatchEditor(stored).seal();
  return stored;
}

}  // namespace klog
