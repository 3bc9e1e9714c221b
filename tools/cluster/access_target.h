#pragma once

#include "libklog/broker/access/access_requests.h"
#include "libklog/broker/quotas/quota_requests.h"
#include "libklog/client/remote/cluster.h"
#include "tools/shared/cli/url_options.h"

namespace klog {

/// Whose users, access lists and quotas a command is about: a log directory's, or a server's. Both take the
/// same requests.
class AccessTarget {
 public:
  void declare(Command& command);

  const std::string& name() const { return text_; }

  template <typename Request>
  typename Request::Response ask(const Request& request) {
    if (!is_url(text_)) return answer(files(), request);
    if (!cluster_) cluster_.emplace(urls_.resolve(text_).value());
    return cluster_->retrying([&] { return cluster_->call_any(request); });
  }

  /// Throws unless an answer, or a part of one, tells of success.
  template <typename Answer>
  void check(const Answer& answer) const {
    check_answer(answer.error, text_, answer.message);
  }

  /// Throws if the target is a directory whose running server would ignore access rules. On a URL, such a
  /// server refuses them itself.
  void check_rules_can_be_enforced() const;

 private:
  AccessFiles files() const;

  std::string text_;
  UrlOptions urls_;
  std::optional<Cluster> cluster_;
};

}  // namespace klog
