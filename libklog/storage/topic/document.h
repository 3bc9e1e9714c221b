#pragma once

#include "libklog/format/file_names.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// The small files of a log directory that are the same on all nodes of a cluster.
inline constexpr std::array document_names{file_name::defaults, file_name::users, file_name::acls};

/// Durably replaces one. Only its owner may read it, unless it is the defaults.
void store_document(const LogDirectory& directory, std::string_view name, Bytes content);

}  // namespace klog
