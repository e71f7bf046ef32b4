#include "agent/analysis/holdings/shared_rooms.h"

#include <algorithm>
#include <string_view>
#include <vector>

namespace memscout::analysis {
namespace {

/// A neighbour that grows faster than this many times a target's rate is the one to be killed or evicted. That gives
/// the room back, and must not raise an alarm on the slower one.
constexpr double kFastestRival = 2;

struct GrowingTarget {
  const TargetSample* sample = nullptr;
  Verdict* verdict = nullptr;
  double per_second = 0;
  Exhaustion alone;
};

std::string_view parent_cgroup_of(const GrowingTarget& target) {
  const std::string_view path = target.sample->identity.cgroup;
  return path.substr(0, path.rfind('/'));
}

bool are_rivals_under(Bound bound, const GrowingTarget& target, const GrowingTarget& other) {
  // What may be only a warm-up does not hasten a sure leak.
  if (&other == &target || other.verdict->state < target.verdict->state) return false;
  if (other.per_second > kFastestRival * target.per_second) return false;
  return bound != Bound::pod || parent_cgroup_of(other) == parent_cgroup_of(target);
}

/// `growing` is in the order in which they would run out alone.
Seconds time_to_fill(const Room& room, const GrowingTarget& target, std::span<const GrowingTarget> growing,
                     double kernel_per_second) {
  // A forecast for this very bound has taken the target's peaks off the room.
  const double left =
      room.bound == target.alone.bound ? target.alone.left.count() * target.per_second : static_cast<double>(room.left);
  // The kubelet takes the kernel's own memory for available, so that brings no eviction nearer.
  double per_second = target.per_second + (room.bound == Bound::node ? kernel_per_second : 0);
  std::vector<const GrowingTarget*> rivals;
  for (const auto& other : growing) {
    if (!are_rivals_under(room.bound, target, other)) continue;
    rivals.push_back(&other);
    per_second += other.per_second;
  }
  // One that meets a bound of its own before then fills no more.
  for (const auto* rival : rivals) {
    if (rival->alone.left.count() < left / per_second) per_second -= rival->per_second;
  }
  return Seconds(left / per_second);
}

double kernel_leak_per_second(const NodeReport& node) {
  const auto* leak = verdict_on(node.verdicts, Resource::kernel_memory);
  const bool grows = leak != nullptr && leak->state == State::leaking && leak->growth && !leak->growth->paused;
  return grows ? leak->growth->per_second : 0;
}

}  // namespace

void shorten_time_left(const NodeReport& node, std::span<TargetReport> targets) {
  std::vector<GrowingTarget> growing;
  for (auto& target : targets) {
    if (!is_suspected(target.verdicts, Resource::memory)) continue;
    auto& verdict = target.verdicts.at(Resource::memory);
    if (verdict.growth && verdict.exhaustion)
      growing.push_back({&target.sample, &verdict, verdict.growth->per_second, *verdict.exhaustion});
  }
  std::ranges::sort(growing, {}, [](const GrowingTarget& target) { return target.alone.left; });

  for (const auto& target : growing) {
    for (const auto& room : target.sample->rooms) {
      if (room.bound != Bound::pod && room.bound != Bound::node && room.bound != Bound::eviction) continue;
      const auto left = time_to_fill(room, target, growing, kernel_leak_per_second(node));
      if (left < target.verdict->exhaustion->left) target.verdict->exhaustion = {.bound = room.bound, .left = left};
    }
  }
}

}  // namespace memscout::analysis
