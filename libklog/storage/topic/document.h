#pragma once

#include "libklog/format/file_names.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// The documents: the small files of a log directory that are the same on all nodes of a cluster.
inline constexpr std::array document_names{file_name::defaults, file_name::users, file_name::acls,
                                           file_name::quotas};

/// Durably replaces a document. Only the file's owner may read it, except for klog.defaults.
void store_document(const LogDirectory& directory, std::string_view name, Bytes content);

}  // namespace klog
