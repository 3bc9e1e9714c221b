#include "libklog/format/control_record.h"

#include "libklog/format/batch_builder.h"
#include "libklog/format/record_decoder.h"

namespace klog {

std::string encode_marker(const TransactionMarker& marker, Timestamp time) {
  constexpr int16_t version = 0;
  ByteBuffer key;
  key.put<int16_t>(version);
  key.put<int16_t>(static_cast<int16_t>(marker.type));
  ByteBuffer value;
  value.put<int16_t>(version);
  value.put<int32_t>(marker.coordinator_epoch);

  BatchBuilder builder;
  builder.add({.timestamp = time, .key = key.view(), .value = value.view()});
  ByteBuffer scratch;
  BatchEditor batch(builder.finish({Codec::none}, scratch));
  batch.set_attributes(batch_attribute::transactional | batch_attribute::control);
  batch.set_producer({marker.producer_id, marker.epoch});
  batch.seal();
  return std::string(batch.view().bytes());
}

std::optional<TransactionMarker> decode_marker(const Batch& batch) {
  RecordDecoder decoder;
  decoder.open(batch);
  Record record;
  if (!decoder.next(record)) return std::nullopt;
  TransactionMarker marker{batch.producer().id, batch.producer().epoch, control_type(record), -1};
  if (ByteReader value(record.value.value_or("")); value.remaining() >= sizeof(int16_t) + sizeof(int32_t)) {
    value.get<int16_t>();  // The version: newer ones only add fields.
    marker.coordinator_epoch = value.get<int32_t>();
  }
  return marker;
}

void make_transactional(std::span<char> batch, const ProducerFields& producer) {
  BatchEditor editor(batch);
  editor.set_attributes(editor.view().attributes() | batch_attribute::transactional);
  editor.set_producer(producer);
  editor.seal();
}

}  // namespace klog
