#include "libklog/storage/transaction/transaction_log.h"

#include "libklog/format/batch_builder.h"
#include "libklog/format/control_record.h"
#include "libklog/storage/compaction/internal_compaction.h"
#include "libklog/storage/topic/partition_directories.h"
#include "libklog/storage/transaction/state_topic.h"

namespace klog {
namespace {

std::exception_ptr thrown_by_partition(const std::function<void()>& work) {
  try {
    work();
    return nullptr;
  } catch (const Error&) {
    return std::current_exception();
  } catch (const LockHeld&) {
    return std::current_exception();
  }
}

}  // namespace

TransactionLog::TransactionLog(LogDirectory directory, WriteClaim claim, std::string_view transactional_id,
                               Notify notify)
    : directory_(std::move(directory)),
      claim_(std::move(claim)),
      notify_(std::move(notify)),
      key_(encode_transaction_key(transactional_id)),
      topic_(find_or_create_transaction_topic(directory_, notify_)),
      home_(prepare_home_of_transaction(directory_, topic_, transactional_id, notify_)),
      writer_(PartitionAccess(home_, claim_, notify_), directory_.settings_of(topic_)) {}

void TransactionLog::append(TransactionState state, const std::function<void()>& check) {
  state.update_time = wall_clock();
  const std::string value = state.encode();
  BatchBuilder batch;
  batch.add({.timestamp = state.update_time, .key = key_, .value = value});
  ByteBuffer scratch;
  const std::span<char> sealed = batch.finish({}, scratch);
  PartitionWriter::WriteGuard guard = writer_.lock_for_write();
  if (check && guard.next_offset() != own_end_) check();
  const Offset segment = guard.progress().base;
  own_end_ = guard.append(sealed).end;
  has_closed_segment_ = has_closed_segment_ || guard.progress().base != segment;
}

void TransactionLog::write_markers(const TransactionState& state) {
  if (state.is_prepared()) sync();  // No marker may reach the disk before its decision.
  // One partition that fails or is locked must not keep the others waiting for their markers.
  std::exception_ptr first_failure;
  const auto for_each_writer = [&](const std::function<void(PartitionWriter&)>& work) {
    for (const TopicPartition& id : state.partitions) {
      const std::exception_ptr failure = thrown_by_partition([&] {
        if (auto writer = open_if_it_needs_markers(id)) work(*writer);
      });
      if (!first_failure) first_failure = failure;
    }
  };
  const ControlType type = state.is_committed() ? ControlType::commit : ControlType::abort;
  for_each_writer([&](PartitionWriter& writer) {
    PartitionWriter::WriteGuard guard = writer.lock_for_write();
    const ProducerSnapshotEntry* producer = guard.transactions().find(state.producer_id);
    if (producer != nullptr && producer->open_transaction)
      guard.append_marker({.producer_id = state.producer_id, .epoch = state.epoch, .type = type});
  });
  // A marker that was there already may not be durable either.
  for_each_writer([](PartitionWriter& writer) { writer.sync_all(); });
  if (first_failure) std::rethrow_exception(first_failure);
}

std::unique_ptr<PartitionWriter> TransactionLog::open_if_it_needs_markers(const TopicPartition& id) const {
  if (!is_topic_name(id.topic)) return nullptr;
  const PartitionDirectory partition = directory_.partition(id);
  // A partition whose disk is away needs its marker when it comes back. One that was deleted needs none.
  if (const auto lost = find_lost_directory(partition)) lost->raise();
  if (!directory_.fs().exists(partition.directory())) return nullptr;
  const PartitionState state = partition.state();
  if (state.role == Role::follower || !(state.has_transactions || partition.belongs_to_kafka()))
    return nullptr;
  const auto topic = directory_.find_topic(id.topic);
  if (!topic) return nullptr;
  return std::make_unique<PartitionWriter>(PartitionAccess(partition, claim_, notify_),
                                           directory_.settings_of(*topic));
}

void TransactionLog::complete(TransactionState state) {
  state.status =
      state.is_committed() ? TransactionStatus::complete_commit : TransactionStatus::complete_abort;
  state.partitions.clear();
  append(std::move(state));
  if (!std::exchange(has_closed_segment_, false) || !topic_.has_policy) return;
  run_or_report(notify_, fmt::format("{} is not compacted", home_.directory()),
                [&] { compact_internal_partition(home_, directory_.settings_of(topic_), notify_); });
}

}  // namespace klog
