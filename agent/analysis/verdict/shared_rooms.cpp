#include "agent/analysis/verdict/shared_rooms.h"

#include <string_view>
#include <vector>

namespace memscout::analysis {
namespace {

/// A neighbour that grows faster than this many times a target's rate is the one to be killed or evicted. That gives
/// the room back, and must not raise an alarm on the slower one.
constexpr double kFastestRival = 2;

std::string_view parent_of_cgroup(std::string_view path) { return path.substr(0, path.rfind('/')); }

bool competes_under(Bound bound, const Rival& rival, const TargetSample& sample, const DetectorVerdict& memory) {
  const auto& cgroup = sample.identity.cgroup;
  // What may be only a warm-up does not hasten a sure leak.
  if (rival.cgroup == cgroup || rival.state < memory.state) return false;
  if (rival.per_second > kFastestRival * memory.growth->per_second) return false;
  return bound != Bound::pod || parent_of_cgroup(rival.cgroup) == parent_of_cgroup(cgroup);
}

Seconds time_to_fill(const Room& room, const Rivals& rivals, const TargetSample& sample,
                     const DetectorVerdict& memory) {
  const double own_per_second = memory.growth->per_second;
  const auto& alone = *memory.exhaustion;
  // A forecast for this very bound has taken the target's peaks off the room.
  const double left = room.bound == alone.bound ? alone.left.count() * own_per_second : static_cast<double>(room.left);
  // The kubelet takes the kernel's own memory for available, so that brings no eviction nearer.
  double per_second = own_per_second + (room.bound == Bound::node ? rivals.kernel_per_second : 0);
  std::vector<const Rival*> competing;
  for (const auto& rival : rivals.targets) {
    if (!competes_under(room.bound, rival, sample, memory)) continue;
    competing.push_back(&rival);
    per_second += rival.per_second;
  }
  // One that meets a bound of its own before then fills no more.
  for (const auto* rival : competing) {
    if (rival->left_alone.count() < left / per_second) per_second -= rival->per_second;
  }
  return Seconds(left / per_second);
}

}  // namespace

Exhaustion forecast_among(const Rivals& rivals, const TargetSample& sample, const DetectorVerdict& memory) {
  auto soonest = *memory.exhaustion;
  for (const auto& room : sample.rooms) {
    if (room.bound != Bound::pod && room.bound != Bound::node && room.bound != Bound::eviction) continue;
    if (const auto left = time_to_fill(room, rivals, sample, memory); left < soonest.left) soonest = {room.bound, left};
  }
  return soonest;
}

}  // namespace memscout::analysis
