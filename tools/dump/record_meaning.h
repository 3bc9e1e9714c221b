#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "libklog/format/record.h"
#include "tools/shared/output/report.h"

// What the records that Kafka writes for itself say. Bytes that do not fit are an ErrorCode::damaged.

namespace klog {

using Fields = std::vector<std::pair<std::string_view, Cell>>;

struct RecordMeaning {
  std::string_view type = {};  ///< Empty if only the bytes can be shown.
  Fields fields = {};
  std::optional<std::vector<Fields>> members = {};  ///< Of a group.
};

Cell cell_of(const std::vector<TopicPartition>& partitions);

RecordMeaning meaning_of_control_record(const Record& record);
RecordMeaning meaning_of_offsets_record(const Record& record);
RecordMeaning meaning_of_transaction_record(const Record& record);

/// One of these functions for the data records of a topic, or null.
using FindMeaning = RecordMeaning (*)(const Record& record);

}  // namespace klog
