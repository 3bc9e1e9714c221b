#pragma once

// All of libklog's interface. docs/library.md says how to build with it, and what stays stable.

#include "klog/admin.h"
#include "klog/consumer.h"
#include "klog/producer.h"
#include "klog/transactional_producer.h"
