#include "libklog/base/spares.h"

#include <gtest/gtest.h>

#include <set>
#include <stdexcept>

namespace klog::test {
namespace {

struct Counted {
  static inline int made = 0;
  static inline int destroyed = 0;

  static Counted* make() {
    ++made;
    return new Counted;
  }
  static void destroy(Counted* object) {
    ++destroyed;
    delete object;
  }
};

using CountedSpares = Spares<Counted, Counted::make, Counted::destroy>;

void borrow_at_once(CountedSpares& spares, int count, std::set<Counted*> lent = {}) {
  if (count == 0) return;
  spares.lend([&](Counted* object) {
    EXPECT_TRUE(lent.insert(object).second);
    borrow_at_once(spares, count - 1, lent);
  });
}

TEST(Spares, KeepEightForLaterAndNoneThatHasFailed) {
  static CountedSpares spares;
  borrow_at_once(spares, 20);
  EXPECT_EQ(Counted::destroyed, 12);
  borrow_at_once(spares, 8);
  EXPECT_EQ(Counted::made, 20);
  EXPECT_THROW(spares.lend([](Counted*) { throw std::runtime_error("bad data"); }), std::runtime_error);
  EXPECT_EQ(Counted::destroyed, 13);
}

}  // namespace
}  // namespace klog::test
