#include "agent/analysis/heap/garbage.h"

#include <algorithm>

namespace memscout::analysis {
namespace {

/// In real time, which is the collector's. Garbage that it leaves for longer is as bad as a leak.
constexpr Seconds kLongestWaitForCollector = std::chrono::hours(1);
/// Live objects that grow by less than this part of the garbage are a program's own tables, settling.
constexpr Bytes kGarbagePerLiveByte = 50;

bool grows_by_garbage_alone(const Profile& profile) {
  Bytes garbage = 0;
  Bytes alive = 0;
  for (const auto& heap : profile.heaps) {
    garbage += heap.garbage_growth.value_or(0);
    if (heap.managed) alive += heap.used_growth.value_or(0);
  }
  Bytes grown = 0;
  for (const auto& process : profile.processes) grown += std::max<std::int64_t>(process.growth_bytes, 0);
  return garbage > grown / 2 && garbage > kGarbagePerLiveByte * alive;
}

}  // namespace

void wait_for_collector(WallTime now, TargetReport& target) {
  const auto memory = target.verdicts.find(Resource::memory);
  if (memory == target.verdicts.end() || !target.profile) return;
  auto& verdict = memory->second;
  if (verdict.state != State::leaking || verdict.shape == Shape::crash_loop) return;
  if (now - target.profile->started < kLongestWaitForCollector && grows_by_garbage_alone(*target.profile)) {
    verdict.state = State::suspect;
  }
}

}  // namespace memscout::analysis
