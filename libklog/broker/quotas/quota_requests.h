#pragma once

#include "libklog/broker/access/access_requests.h"
#include "libklog/protocol/messages/client_quotas.h"

// Carries out the requests about clients' quotas, for a server and for klog-cluster on a directory.

namespace klog {

// A fault in the request goes into the response. A fault in the file is thrown.
DescribeClientQuotasResponse answer(const AccessFiles& files, const DescribeClientQuotasRequest& request);
AlterClientQuotasResponse answer(const AccessFiles& files, const AlterClientQuotasRequest& request);

AlterClientQuotasResponse refusal_of(const AlterClientQuotasRequest& request, const Outcome& why);

}  // namespace klog
