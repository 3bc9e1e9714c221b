#pragma once

#include "libklog/client/remote/cluster.h"

namespace klog {

/// Finds and remembers the broker that coordinates one group or transactional id.
class CoordinatorLink {
 public:
  /// `key_type` is FindCoordinatorRequest's. `subject` names the key in messages.
  CoordinatorLink(Cluster& cluster, int8_t key_type, std::string key, std::string subject)
      : cluster_(cluster), key_type_(key_type), key_(std::move(key)), subject_(std::move(subject)) {}

  const std::string& key() const { return key_; }
  const std::string& subject() const { return subject_; }

  /// Like Cluster::retrying(), for an attempt that takes the coordinator's id.
  template <typename Attempt>
  auto retrying(Attempt attempt) {
    return cluster_.retrying([&] {
      try {
        if (!broker_) broker_ = find();
        return attempt(*broker_);
      } catch (const RetriableError&) {
        broker_.reset();
        throw;
      }
    });
  }

 private:
  int32_t find();

  Cluster& cluster_;
  int8_t key_type_;
  std::string key_;
  std::string subject_;
  std::optional<int32_t> broker_;
};

}  // namespace klog
