#include "agent/process/reading_priority.h"

#include <gtest/gtest.h>
#include <sched.h>

#include <chrono>
#include <thread>

namespace memscout {
namespace {

bool is_real_time() { return (::sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_FIFO; }

/// Tried on a thread that then ends.
bool may_be_real_time() {
  bool allowed = false;
  std::jthread([&] {
    const sched_param lowest{.sched_priority = 1};
    allowed = ::sched_setscheduler(0, SCHED_FIFO, &lowest) == 0;
  }).join();
  return allowed;
}

TEST(ReadingPriority, LastsThroughALongReadWhereItIsAllowedAndEndsByItself) {
  const bool allowed = may_be_real_time();
  std::jthread([allowed] {
    for (const auto read_time : {std::chrono::milliseconds(0), std::chrono::milliseconds(20)}) {
      {
        const ReadingPriority priority;
        std::this_thread::sleep_for(read_time);
        EXPECT_EQ(is_real_time(), allowed);
        std::jthread([] { EXPECT_FALSE(is_real_time()) << "a new thread must not inherit it"; }).join();
      }
      const auto patience = std::chrono::steady_clock::now() + std::chrono::seconds(10);
      while (is_real_time() && std::chrono::steady_clock::now() < patience) continue;  // busy, as after a last read
      EXPECT_FALSE(is_real_time());
    }
  }).join();
}

}  // namespace
}  // namespace memscout
