#pragma once

// When a thread works, as the scheduler counts it in /proc/PID/task/TID/schedstat. Reading that costs the thread
// nothing.

#include <cstdint>
#include <optional>

#include "agent/process/handle.h"

namespace memscout::profile::survivors {

/// What a thread has done by some moment. A spell lasts from its getting a CPU to its leaving it.
struct ThreadWork {
  Clock::time_point at;
  Seconds ran{};
  std::uint64_t spells = 0;

  /// Nothing if it has ended, or the kernel does not count this.
  static std::optional<ThreadWork> read(const ProcessHandle& process, int thread);
};

struct ThreadPace {
  double busy_share = 0;
  double spells_per_second = 0;

  static ThreadPace between(const ThreadWork& before, const ThreadWork& after);
};

/// Breakpoints that are armed while a thread sleeps see only how a spell begins. This returns `delay` after the next
/// one has begun, or after a tenth of a second without one.
void wait_until_at_work(const ProcessHandle& process, int thread, Seconds delay);

}  // namespace memscout::profile::survivors
