#include "agent/analysis/findings/spikes.h"

#include <algorithm>
#include <chrono>
#include <span>

namespace memscout::analysis {
namespace {

/// One kill may be an accident, and has its own alert.
constexpr std::uint32_t kLeastBurstKills = 2;

/// The finding stands while a killed container waits to be restarted, which the kubelet does within 5 minutes.
constexpr Seconds kLongestWaitForRestart = std::chrono::minutes(6);

/// Enough that a burst, or the start after a kill, is not the middle one.
constexpr std::size_t kPointsOfRecentFloor = 60;

std::optional<Bytes> recent_floor(Chart chart) {
  if (chart.empty()) return {};
  const auto recent = std::span(chart).last(std::min(chart.size(), kPointsOfRecentFloor));
  std::ranges::sort(recent, {}, &ChartPoint::floor);
  return static_cast<Bytes>(recent[recent.size() / 2].floor);
}

}  // namespace

std::optional<FindingFigures> SpikesRule::look(const TargetReport& target, const Pass& now) {
  const auto* verdict = verdict_on(target.verdicts, Resource::memory);
  if (verdict == nullptr) return now.time - last_running_ <= kLongestWaitForRestart ? while_running_ : std::nullopt;
  last_running_ = now.time;
  while_running_.reset();
  const auto& death = target.post_mortem;
  const bool has_other_cause = death && (death->was_filled_by_kernel() || death->was_filled_by_tmpfs());
  if (verdict->burst_kills >= kLeastBurstKills && !has_other_cause && verdict->state != State::leaking) {
    while_running_ = Spikes{verdict->burst_kills, recent_floor(target.chart(Resource::memory)), target.sample.limit};
  }
  return while_running_;
}

}  // namespace memscout::analysis
