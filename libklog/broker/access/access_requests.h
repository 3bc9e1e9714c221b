#pragma once

#include <functional>

#include "libklog/protocol/api_error.h"
#include "libklog/protocol/messages/acls.h"
#include "libklog/protocol/messages/user_keys.h"
#include "libklog/protocol/messages/user_passwords.h"

// Carries out the requests about users and ACLs. A server calls these functions, and so does klog-cluster
// when it works on a directory.

namespace klog {

/// Where klog.users, klog.acls and klog.quotas are kept. A missing file is empty.
struct AccessFiles {
  /// Makes the new content from the old. It may be called again, if another writer was first.
  using Edit = std::function<std::string(const std::string& content)>;

  std::function<std::string(std::string_view name)> read;
  std::function<void(std::string_view name, const Edit& edit)> edit;
};

// A fault in one entry of a request goes into the response. A fault in one of the files is thrown.
DescribeAclsResponse answer(const AccessFiles& files, const DescribeAclsRequest& request);
CreateAclsResponse answer(const AccessFiles& files, const CreateAclsRequest& request);
DeleteAclsResponse answer(const AccessFiles& files, const DeleteAclsRequest& request);
DescribeUserScramCredentialsResponse answer(const AccessFiles& files,
                                            const DescribeUserScramCredentialsRequest& request);
AlterUserScramCredentialsResponse answer(const AccessFiles& files,
                                         const AlterUserScramCredentialsRequest& request);
UserKeysResponse answer(const AccessFiles& files, const DescribeUserKeysRequest& request);
UserKeysResponse answer(const AccessFiles& files, const AlterUserKeysRequest& request);

/// The response when nothing of a request is done.
template <typename Request>
typename Request::Response refusal_of(const Request& /*request*/, const Outcome& why) {
  typename Request::Response response;
  why.write_to(response);
  return response;
}
// These responses have no error for the whole request.
CreateAclsResponse refusal_of(const CreateAclsRequest& request, const Outcome& why);
DeleteAclsResponse refusal_of(const DeleteAclsRequest& request, const Outcome& why);
AlterUserScramCredentialsResponse refusal_of(const AlterUserScramCredentialsRequest& request,
                                             const Outcome& why);

}  // namespace klog
