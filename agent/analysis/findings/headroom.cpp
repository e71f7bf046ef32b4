#include "agent/analysis/findings/headroom.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace memscout::analysis {
namespace {

constexpr double kLeastHeadroom = 0.1;

/// A peak stands for the next one for half an hour, or for half as long again as they have been seen to be apart. The
/// longest rhythm that counts is a day's.
constexpr Seconds kPeakStands = std::chrono::minutes(30);
constexpr double kPeakStandsForGaps = 1.5;
constexpr Seconds kLongestPeakGap = std::chrono::hours(25);

/// The suggested limit leaves a fifth free above the highest peak, twice the least, and is a round number.
constexpr double kSuggestedLimitPerPeak = 1.25;
constexpr Bytes kSuggestedLimitStep = 16 * kMiB;

/// The fullest limit that would get the target killed. A pod's counts if the target holds most of it, so that a small
/// sidecar is not told to have its limit raised.
std::optional<Room> killing_room(const TargetSample& sample) {
  std::optional<Room> fullest;
  for (const auto& room : sample.rooms) {
    const bool own =
        room.bound == Bound::container || (room.bound == Bound::pod && sample.memory->held() > room.limit / 2);
    if (own && (!fullest || room.left < fullest->left)) fullest = room;
  }
  return fullest;
}

/// From all its history since it has been level, which may go back beyond the agent's start.
Bytes suggested_limit(const TargetReport& target, WallTime level_since, Bytes recent_peak) {
  auto peak = static_cast<double>(recent_peak);
  for (const auto& point : target.chart(Resource::memory)) {
    if (point.time >= level_since) peak = std::max(peak, point.peak);
  }
  return limit_with_headroom(static_cast<Bytes>(peak));
}

}  // namespace

bool leaves_no_headroom(Bytes taken, Bytes limit) {
  return static_cast<double>(taken) >= (1 - kLeastHeadroom) * static_cast<double>(limit);
}

Bytes limit_with_headroom(Bytes peak) {
  return (static_cast<Bytes>(static_cast<double>(peak) * kSuggestedLimitPerPeak) / kSuggestedLimitStep + 1) *
         kSuggestedLimitStep;
}

void HeadroomRule::note_peak(Bytes taken, Time now) {
  if (last_peak_ && now - *last_peak_ <= kLongestPeakGap) {
    longest_gap_ = std::max(longest_gap_, now - *last_peak_);
  } else {
    longest_gap_ = {};
    peak_ = 0;
  }
  last_peak_ = now;
  peak_ = std::max(peak_, taken);
}

std::optional<FindingFigures> HeadroomRule::look(const TargetReport& target, const Pass& now) {
  const auto& sample = target.sample;
  const auto* verdict = verdict_on(target.verdicts, Resource::memory);
  const auto room = sample.memory ? killing_room(sample) : std::nullopt;
  if (verdict == nullptr || !room) return {};
  // The peaks of a leak, of a burst that was killed, or of another instance say nothing of its usual need.
  const auto kills = sample.oom_kills.value_or(0);
  const bool unusual = std::exchange(kills_, kills) != kills || verdict->state >= State::suspect;
  if (std::exchange(cgroup_, sample.identity.id) != sample.identity.id || unusual) last_peak_.reset();

  const Bytes taken = minus_or_zero(room->limit, room->left);
  if (!unusual && leaves_no_headroom(taken, room->limit)) note_peak(taken, now.time);
  if (!last_peak_ || verdict->state != State::stable || verdict->burst_kills > 1) return {};
  const bool recent = now.time - *last_peak_ <= std::max(kPeakStands, kPeakStandsForGaps * longest_gap_);
  if (!recent || !leaves_no_headroom(peak_, room->limit)) return {};
  return NoHeadroom{peak_, room->limit, suggested_limit(target, verdict->since, peak_)};
}

}  // namespace memscout::analysis
