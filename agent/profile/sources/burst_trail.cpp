#include "agent/profile/sources/burst_trail.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace memscout::profile {
namespace {

constexpr Seconds kTrailLength{60};  // a slower rise is seen by the passes, as growth
constexpr Seconds kRegionKeepsItsStack{1};
constexpr std::size_t kMostTrailRegions = 2048;

/// The last readings may be of a killed process whose memory the kernel is already taking back.
constexpr Seconds kLongestDeath{0.5};

/// Four regions: fewer would name some code by chance.
constexpr Bytes kLeastBurstBytes = 8 * kMiB;

/// A burst begins after the last reading that was within this part of its rise from the bottom.
constexpr Bytes kPartsOfRise = 10;

/// Regions that were touched may be more than the rise, since some are only touched in part. Beyond this many times,
/// most of them were something else.
constexpr Bytes kMostTouchedPerRise = 3;

}  // namespace

void BurstTrail::add_level(Clock::time_point time, Bytes held) { levels_.push_back({time, held}); }

bool BurstTrail::wants(std::uint64_t region, Clock::time_point now) const {
  const auto known = touches_.find(region);
  return known == touches_.end() || now - known->second.time > kRegionKeepsItsStack;
}

void BurstTrail::add_touch(Clock::time_point time, std::uint64_t region, Bytes stands_for,
                           std::shared_ptr<const HeldStack> stack) {
  touches_[region] = {time, stands_for, std::move(stack)};
  if (touches_.size() <= kMostTrailRegions) return;
  touches_.erase(std::ranges::min_element(touches_, {}, [](const auto& entry) { return entry.second.time; }));
}

bool BurstTrail::forget_old(Clock::time_point now) {
  const auto oldest = after(now, -kTrailLength);
  while (!levels_.empty() && levels_.front().time < oldest) levels_.pop_front();
  std::erase_if(touches_, [oldest](const auto& entry) { return entry.second.time < oldest; });
  return !levels_.empty();
}

std::optional<StackSet> BurstTrail::last_burst() const {
  if (levels_.empty()) return {};
  auto top = levels_.rbegin();
  for (auto level = top; level != levels_.rend() && levels_.back().time - level->time <= kLongestDeath; ++level) {
    if (level->held > top->held) top = level;
  }
  const Bytes bottom = std::ranges::min_element(top, levels_.rend(), {}, &Level::held)->held;
  const Bytes rise = top->held - bottom;
  if (rise < kLeastBurstBytes) return {};
  const auto is_low = [&](const Level& level) { return level.held <= bottom + rise / kPartsOfRise; };
  const auto start = std::find_if(top, levels_.rend(), is_low)->time;

  std::map<const HeldStack*, Bytes> touched;
  Bytes all_touched = 0;
  for (const auto& [region, touch] : touches_) {
    if (touch.time < start) continue;
    touched[touch.stack.get()] += touch.stands_for;
    all_touched += touch.stands_for;
  }
  if (all_touched < kLeastBurstBytes) return {};

  StackSet set{.duration = top->time - start, .held = rise};
  const double scale = static_cast<double>(rise) / static_cast<double>(all_touched);
  for (const auto& [stack, bytes] : touched) {
    set.stacks.emplace_back(*stack).held = static_cast<Bytes>(scale * static_cast<double>(bytes));
  }
  std::ranges::sort(set.stacks, std::greater{}, &HeldStack::held);
  if (all_touched > kMostTouchedPerRise * rise)
    set.doubt = "far more memory came and went during the burst than stayed";
  return set;
}

}  // namespace memscout::profile
