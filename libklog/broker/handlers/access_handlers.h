#pragma once

#include "libklog/broker/access/access_requests.h"
#include "libklog/broker/call.h"
#include "libklog/protocol/messages/sasl.h"

// The requests about logins, users and access lists.

namespace klog {

class Broker;

SaslHandshakeResponse handle(Broker& broker, const Call<SaslHandshakeRequest>& call);
SaslAuthenticateResponse handle(Broker& broker, const Call<SaslAuthenticateRequest>& call);
DescribeAclsResponse handle(Broker& broker, const Call<DescribeAclsRequest>& call);
CreateAclsResponse handle(Broker& broker, const Call<CreateAclsRequest>& call);
DeleteAclsResponse handle(Broker& broker, const Call<DeleteAclsRequest>& call);
DescribeUserScramCredentialsResponse handle(Broker& broker,
                                            const Call<DescribeUserScramCredentialsRequest>& call);
AlterUserScramCredentialsResponse handle(Broker& broker, const Call<AlterUserScramCredentialsRequest>& call);
UserKeysResponse handle(Broker& broker, const Call<DescribeUserKeysRequest>& call);
UserKeysResponse handle(Broker& broker, const Call<AlterUserKeysRequest>& call);

}  // namespace klog
