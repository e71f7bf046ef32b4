#include "agent/process/watchdog.h"

#include <gmock/gmock.h>

#include <future>
#include <stdexcept>
#include <thread>

namespace memscout {
namespace {

TEST(Watchdog, AStuckProcessHoldsUpNoOtherAndIsReadAgainOnceItsReadReturns) {
  const Watchdog stuck;
  const Watchdog other;
  std::promise<void> answer;
  EXPECT_EQ(stuck.run([waiting = answer.get_future().share()] { waiting.wait(); }).error().code, ETIMEDOUT);
  EXPECT_TRUE(stuck.is_stuck());

  const auto runs = std::make_shared<std::atomic<int>>(0);
  const auto count = [runs] { ++*runs; };
  EXPECT_EQ(stuck.run(count).error().code, ETIMEDOUT);
  EXPECT_EQ(*runs, 0);
  EXPECT_TRUE(other.run(count));
  EXPECT_EQ(*runs, 1);

  answer.set_value();
  while (stuck.is_stuck()) std::this_thread::yield();
  EXPECT_TRUE(stuck.run(count));
  EXPECT_EQ(*runs, 2);
}

TEST(Watchdog, LongWorkThatGetsOnIsNotStuck) {
  EXPECT_TRUE(Watchdog().run([] {
    for (int nap = 0; nap < 150; ++nap) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }));
}

TEST(Watchdog, AnExceptionBecomesAnErrorAlsoInsideOtherWork) {
  const Watchdog watchdog;
  const auto throws = [] { throw std::out_of_range("index"); };
  EXPECT_EQ(watchdog.run(throws).error().message, "its reader failed (index)");
  EXPECT_EQ(watchdog.ask([=] { return watchdog.run(throws); }).error().message, "its reader failed (index)");
  EXPECT_EQ(watchdog.ask([] { return Result<int>(7); }), 7);
}

}  // namespace
}  // namespace memscout
