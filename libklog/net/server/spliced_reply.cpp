#include "libklog/net/server/spliced_reply.h"

#include <sys/sendfile.h>
#include <sys/socket.h>

#include <cerrno>

namespace klog {

SplicedReply::SplicedReply(Bytes length, Bytes bytes, std::span<const Splice> splices) : parts_{length} {
  size_t from = 0;
  for (const auto& [at, span] : splices) {
    if (at > from) parts_.emplace_back(bytes.substr(from, at - from));
    parts_.emplace_back(span);
    from = at;
  }
  if (from < bytes.size()) parts_.emplace_back(bytes.substr(from));
}

SplicedReply::Progress SplicedReply::send_to(int socket) {
  while (!parts_.empty()) {
    ssize_t count = 0;
    bool is_gone = false;
    if (auto* bytes = std::get_if<Bytes>(&parts_.front())) {
      count = ::send(socket, bytes->data(), bytes->size(), MSG_NOSIGNAL | (parts_.size() > 1 ? MSG_MORE : 0));
      if (count > 0) bytes->remove_prefix(count);
      is_gone = bytes->empty();
    } else {
      auto& span = std::get<FileSpan>(parts_.front());
      count = ::sendfile(socket, span.descriptor, &span.position, span.size);
      if (count > 0) span.size -= count;
      is_gone = span.size == 0;
    }
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return count < 0 && errno == EAGAIN ? Progress::blocked : Progress::failed;
    sent_ += count;
    if (is_gone) parts_.pop_front();
  }
  return Progress::done;
}

}  // namespace klog
