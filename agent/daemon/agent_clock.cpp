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

Verdict Moment::real(Verdict verdict) const {
  verdict.since = real(verdict.since);
  if (auto& growth = verdict.growth) {
    growth->per_second *= speedup;
    growth->low_per_second *= speedup;
    growth->high_per_second *= speedup;
    growth->observed /= speedup;
  }
  if (verdict.steps) verdict.steps->period /= speedup;
  if (verdict.exhaustion) verdict.exhaustion->left /= speedup;
  if (verdict.earlier_leak_per_second) *verdict.earlier_leak_per_second *= speedup;
  return verdict;
}

TargetVerdicts Moment::real(const TargetVerdicts& verdicts) const {
  TargetVerdicts result{.memory = real(verdicts.memory)};
  if (verdicts.threads) result.threads = real(*verdicts.threads);
  if (verdicts.processes) result.processes = real(*verdicts.processes);
  return result;
}

Chart Moment::real(Chart chart) const {
  for (auto& point : chart) point.time = real(point.time);
  return chart;
}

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
