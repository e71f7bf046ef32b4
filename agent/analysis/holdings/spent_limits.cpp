#include "agent/analysis/holdings/spent_limits.h"

#include <algorithm>
#include <utility>

#include "memscout/holdings.h"

namespace memscout::analysis {
namespace {

/// What innocent code opens and closes keeps the count moving a little under the limit.
bool is_spent(const Room& room) {
  constexpr std::uint64_t kFewLeft = 4;
  constexpr std::uint64_t kPartsOfLimit = 200;
  return room.left <= std::max(kFewLeft, room.limit / kPartsOfLimit);
}

/// Sandboxes set a limit of next to nothing, so that nothing more can be opened.
constexpr std::uint64_t kLeastWorkingLimit = 64;

}  // namespace

void SpentLimits::follow(Time now, std::span<const TargetSample> samples) {
  auto before = std::exchange(since_, {});
  for (const auto& sample : samples) {
    for (const auto resource : Resource::all()) {
      const auto room = has_piles(resource) ? nearest_room(sample, resource) : std::nullopt;
      if (!room || room->limit < kLeastWorkingLimit || !is_spent(*room)) continue;
      const auto& name = sample.identity.name;
      since_[name][resource] = before[name].try_emplace(resource, now).first->second;
    }
  }
}

}  // namespace memscout::analysis
