// An all-clear is a claim like any other. This is the one place that grants it.

#include <algorithm>

#include "memscout/report.h"

namespace memscout {
namespace {

bool shows_growth(const Profile& profile) {
  const auto has_growing_holder = [](const HeapSummary& heap) {
    return std::ranges::any_of(heap.holders, [](const Collection& holder) { return holder.gained > 0; });
  };
  return leading_evidence(profile) != nullptr || std::ranges::any_of(profile.heaps, has_growing_holder);
}

bool rises(const Verdict& verdict) {
  if (verdict.expected_size) return false;
  return verdict.drift_per_second || verdict.shape == Shape::warm_up || verdict.shape == Shape::steady;
}

}  // namespace

std::optional<Seconds> age_of_ended_profile(const TargetReport& target, WallTime now) {
  constexpr Seconds kLongestBetweenReports{120};
  const auto& profile = *target.profile;
  const auto age = std::max(now - (profile.started + profile.duration), Seconds::zero());
  const bool has_restarted = !target.endings.empty() && target.endings.back().time > profile.started;
  return profile.has_ended || has_restarted || age > kLongestBetweenReports ? std::optional(age) : std::nullopt;
}

Standing standing_of(const TargetReport& target, WallTime now) {
  const auto any_verdict = [&](auto is) {
    return std::ranges::any_of(target.verdicts, [&](const auto& entry) { return is(entry.second); });
  };
  const bool is_suspected = any_verdict([](const Verdict& verdict) { return verdict.state >= State::suspect; });
  if (is_suspected || !target.findings.empty() || !target.numa.reasons().empty()) return Standing::troubled;
  if (!target.blind_spots.empty() || target.verdicts.empty()) return Standing::partly_unseen;
  if (target.profile && !age_of_ended_profile(target, now) && shows_growth(*target.profile))
    return Standing::holder_grows;
  if (any_verdict([](const Verdict& verdict) { return verdict.state == State::learning; })) return Standing::too_early;
  return any_verdict(rises) ? Standing::rising : Standing::clear;
}

}  // namespace memscout
