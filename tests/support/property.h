#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

namespace klog::test {

/// Checks a RapidCheck property with a fixed seed, so that a failure comes back on every run.
template <typename Property>
void check_property(int cases, Property property) {
  rc::detail::TestParams parameters;
  parameters.seed = 20260101;
  parameters.maxSuccess = cases;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace klog::test
