#include "agent/analysis/leak/kills.h"

#include <algorithm>

#include "agent/analysis/leak/constants.h"

namespace memscout::analysis {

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
  // Over one eighth of the life, or from the last reading before where it has none.
  const auto floor_in_eighth = [&](int index) -> double {
    const Seconds eighth = (life.back().begin - life.front().begin) / 8;
    const auto at = [&](int eighths) {
      return std::ranges::upper_bound(life, life.front().begin + eighth * eighths, {}, &history::Bucket::begin);
    };
    const auto end = at(index + 1);
    return history::merged({std::min(at(index), end - 1), end})->floor;
  };
  // The first eighths hold the start, and the last the burst.
  const double early = floor_in_eighth(2);
  const double needed = std::max(rule::kClimbedPart * (limit - early), rule::kLeastClimb * limit);
  // A slow burst reaches back into the seventh eighth. A climb was well under way before that.
  return floor_in_eighth(6) - early >= needed && floor_in_eighth(5) - early >= needed / 2;
}

}  // namespace memscout::analysis
