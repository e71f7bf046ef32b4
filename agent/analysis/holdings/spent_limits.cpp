#include "agent/analysis/holdings/spent_limits.h"

#include <algorithm>
#include <utility>

namespace memscout::analysis {
namespace {

/// A burst of connections may touch the limit and pass.
constexpr Seconds kShortestSpell = std::chrono::minutes(2);

/// What innocent code opens and closes keeps the count moving a little under the limit.
bool is_spent(const Room& room) {
  constexpr std::uint64_t kFewLeft = 4;
  constexpr std::uint64_t kPartsOfLimit = 200;
  return room.left <= std::max(kFewLeft, room.limit / kPartsOfLimit);
}

/// Sandboxes set a limit of next to nothing, so that nothing more can be opened.
constexpr std::uint64_t kLeastWorkingLimit = 64;

}  // namespace

void SpentLimits::overrule_verdicts(const Moment& now, std::span<TargetReport> targets) {
  auto before = std::exchange(since_, {});
  for (auto& target : targets) {
    for (auto& [resource, verdict] : target.verdicts) {
      if (!has_piles(resource)) continue;
      const auto room = nearest_room(target.sample, resource);
      if (!room || room->limit < kLeastWorkingLimit || !is_spent(*room)) continue;
      const auto& name = target.sample.identity.name;
      const Time since = since_[name][resource] = before[name].try_emplace(resource, now.time).first->second;
      if (verdict.state != State::leaking && now.time - since < kShortestSpell) continue;
      if (verdict.state != State::leaking) verdict.since = now.real(since + kShortestSpell);
      if (!verdict.growth) verdict.shape = Shape::plateau;
      verdict.state = State::leaking;
      verdict.exhaustion = {.bound = room->bound, .left = Seconds::zero()};
    }
  }
}

}  // namespace memscout::analysis
