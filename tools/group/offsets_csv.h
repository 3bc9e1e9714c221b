#pragma once

#include <string>
#include <vector>

#include "libklog/base/types.h"

// The CSV of kafka-consumer-groups is topic,partition,offset for one group, and
// group,topic,partition,offset for several.

namespace klog {

struct OffsetsCsvRow {
  TopicPartition id;
  Offset offset;
  std::string place;  ///< "offsets.csv, line 3"
};

std::string offsets_csv_line(const TopicPartition& id, Offset offset);

/// Reads a file or "-", also as spreadsheets save it: with a header, which may order the columns and add
/// others, with quotes, semicolons or tabs, and with empty rows. Where there is a group column, it returns
/// only the rows of `group`. A bad line, or no row at all, is an ErrorCode::bad_input.
std::vector<OffsetsCsvRow> read_offsets_csv(const std::string& path, const std::string& group);

}  // namespace klog
