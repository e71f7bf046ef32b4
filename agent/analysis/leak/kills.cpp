#include "agent/analysis/leak/kills.h"

#include <algorithm>

#include "agent/analysis/leak/constants.h"

namespace memscout::analysis {
namespace {

/// A life is cut into this many parts of equal length, counted from 0, and three of their floors are compared.
constexpr int kPartsOfLife = 8;
/// The parts before this one hold the start.
constexpr int kPartAfterStart = 2;
/// The last part holds the burst, if there was one.
constexpr int kPartBeforeEnd = kPartsOfLife - 2;
/// A slow burst reaches back into that part too. A climb has made this share of its rise one part earlier.
constexpr double kClimbedOnePartEarlier = 0.5;

/// From the last reading before, where the part has none.
double floor_in_part(std::span<const history::Bucket> life, int part) {
  const Seconds length = (life.back().begin - life.front().begin) / kPartsOfLife;
  const auto after = [&](int parts) {
    return std::ranges::upper_bound(life, life.front().begin + length * parts, {}, &history::Bucket::begin);
  };
  const auto end = after(part + 1);
  return history::merged({std::min(after(part), end - 1), end})->floor;
}

}  // namespace

void KillRun::add_kill(Time now) {
  const auto before = kills(now);
  longest_gap_ = before > 0 ? std::max(longest_gap_, now - last_kill_) : Seconds{};
  kills_ = before + 1;
  last_kill_ = now;
}

std::uint32_t KillRun::kills(Time now) const {
  const Seconds usual = std::clamp(rule::kGapsToEndKills * longest_gap_, rule::kShortestKillWait, longest_wait_);
  return now - last_kill_ <= (kills_ < 2 ? longest_wait_ : usual) ? kills_ : 0;
}

std::optional<bool> climbs_to(std::span<const history::Bucket> life, double limit) {
  if (life.size() < rule::kReadingsOfLife) return {};
  const double early = floor_in_part(life, kPartAfterStart);
  const double needed = std::max(rule::kClimbedPart * (limit - early), rule::kLeastClimb * limit);
  return floor_in_part(life, kPartBeforeEnd) - early >= needed &&
         floor_in_part(life, kPartBeforeEnd - 1) - early >= kClimbedOnePartEarlier * needed;
}

}  // namespace memscout::analysis
