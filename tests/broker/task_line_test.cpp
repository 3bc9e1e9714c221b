#include "libklog/broker/task_line.h"

#include <gmock/gmock.h>

#include <stdexcept>
#include <thread>

namespace klog {
namespace {

TEST(TaskLine, WhoeverFindsItBusyLeavesATaskAndGoesOn) {
  TaskLine line;
  std::vector<int> order;
  line.run([&] {
    std::jthread([&] {
      for (const int number : {2, 3}) line.run([&order, number] { order.push_back(number); });
    }).join();
    order.push_back(1);
  });
  EXPECT_THAT(order, testing::ElementsAre(1, 2, 3));
}

TEST(TaskLine, ATaskThatThrowsHoldsUpNoOther) {
  TaskLine line;
  int done = 0;
  const auto leave_one_and_throw = [&] {
    line.run([&] { ++done; });
    throw std::runtime_error("it has failed");
  };
  EXPECT_THROW(line.run(leave_one_and_throw), std::runtime_error);
  line.run([&] { ++done; });
  EXPECT_EQ(done, 2);
}

}  // namespace
}  // namespace klog
