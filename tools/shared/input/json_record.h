#pragma once

#include <optional>

#include "libklog/format/record.h"
#include "tools/shared/input/json_line.h"

namespace klog {

/// Reads an object as `klog-read --json`, `kcat -J` or `rpk topic consume` prints it, into `record` and
/// `headers`. What the object leaves out stays as it is. Returns the partition, if it names one. An object
/// that does not hold a whole record is an ErrorCode::bad_input.
std::optional<int32_t> read_json_record(JsonLine& line, Record& record, HeaderList& headers);

}  // namespace klog
