#pragma once

#include <chrono>
#include <ctime>

#include "memscout/units.h"

namespace memscout {

using Clock = std::chrono::steady_clock;

inline Clock::time_point after(Clock::time_point time, Seconds delay) {
  return time + std::chrono::duration_cast<Clock::duration>(delay);
}

/// What this thread's work has cost so far, however busy the node is.
inline Clock::duration thread_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace memscout
