#include "agent/daemon/agent_clock.h"

#include <algorithm>
#include <ctime>

namespace memscout::daemon {
namespace {

/// Unlike the steady clock it counts a suspend, which is then a gap and not a jump in memory.
Seconds since_boot() {
  timespec time{};
  ::clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

AgentClock::AgentClock(double speedup, const std::optional<Moment>& stopped)
    : speedup_(speedup), started_since_boot_(since_boot()) {
  // A clock that was set years ahead must not age all history away.
  constexpr Seconds kLongestGap = std::chrono::days(7);
  const WallTime wall = std::chrono::system_clock::now();
  started_ = stopped ? stopped->time + std::clamp((wall - stopped->wall) * speedup, Seconds::zero(), kLongestGap)
                     : Time(wall.time_since_epoch());
}

Moment AgentClock::now() const {
  return {started_ + (since_boot() - started_since_boot_) * speedup_, std::chrono::system_clock::now(), speedup_};
}

}  // namespace memscout::daemon
