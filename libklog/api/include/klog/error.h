#pragma once

#include <stdexcept>
#include <string>

#include "klog/version.h"

namespace klog::v1 {

/// What went wrong, as far as a caller may act on it. Later releases may add codes.
enum class ErrorCode {
  io = 0,                 ///< A system call failed, or a server could not be reached.
  no_space = 1,           ///< The disk or a quota is full.
  not_permitted = 2,      ///< By file permissions, a refused login or an access list.
  not_found = 3,          ///< There is no such topic, partition or group.
  already_exists = 4,     ///< There is such a topic already.
  busy = 5,               ///< Another program holds the directory or file, or the group has members.
  invalid_argument = 6,   ///< A name, a setting or a combination of options makes no sense.
  bad_input = 7,          ///< The topic does not accept the record.
  too_large = 8,          ///< A limit is exceeded.
  unsupported = 9,        ///< Written by a newer program, or not possible on this target.
  damaged = 10,           ///< Stored bytes are not what was written.
  condition_failed = 11,  ///< An offset is not where the caller said, or a transaction is fenced.
  in_doubt = 12,          ///< A transaction may or may not have committed.
};

/// The library's one exception. what() is a sentence for a user.
class KLOG_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message);
  Error(const Error&) = default;
  Error& operator=(const Error&) = default;
  ~Error() override;

  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace klog::v1
