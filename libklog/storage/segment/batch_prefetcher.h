#pragma once

#include <memory>
#include <thread>

#include "libklog/base/byte_buffer.h"
#include "libklog/base/relay.h"
#include "libklog/storage/fs/file_system.h"

namespace klog {

/// Reads the batches that a scanner will want next and checks their CRCs, on a second thread. It judges
/// nothing: at anything but a good batch it stops, and the scanner looks for itself.
class BatchPrefetcher {
 public:
  /// Null if the process has one already: with more, memory would grow with the number of partitions.
  /// `file` must outlive it.
  static std::unique_ptr<BatchPrefetcher> start(File& file, FilePosition position);
  ~BatchPrefetcher();

  /// Replaces `batches` with the next good ones. Returns false if it has stopped.
  bool take(ByteBuffer& batches);

 private:
  BatchPrefetcher(File& file, FilePosition position);
  void fetch(File& file, FilePosition position);

  Relay<ByteBuffer, 6> relay_;
  std::thread thread_;
};

}  // namespace klog
