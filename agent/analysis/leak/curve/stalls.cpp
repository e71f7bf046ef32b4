#include "agent/analysis/leak/curve/stalls.h"

#include <algorithm>

namespace memscout::analysis {

using history::History;

Seconds patience_for(const FloorTrend& trend) {
  const Seconds least = std::min(rule::kLeastPatience * trend.length(), rule::kLongPatience);
  return std::clamp(rule::kPatientPauses * trend.pause(), least, rule::kMostPatience * trend.length());
}

bool is_still_rising(const History& history, const FloorTrend& trend) {
  const auto last = [&](Seconds span, std::size_t fewest_buckets) {
    return *history::merged(history.buckets().last(std::max(history.between(trend.end - span).size(), fewest_buckets)));
  };
  const auto rose_between = [&](Seconds earlier, Seconds later) {
    const auto from = last(earlier, 3);
    const auto to = last(later, 1);
    return to.floor - from.floor >= rule::kKeptPace * trend.rate * (to.begin - from.begin).count();
  };
  // The floors of ever shorter stretches, all ending now, must each stand above the last.
  const Seconds span = patience_for(trend);
  const Seconds latest = std::min(span / 2, std::max(rule::kLatestPart * trend.length(), rule::kLatestTime));
  return rose_between(span, span / 2) && rose_between(span / 2, span / 8) && rose_between(latest, latest / 4);
}

bool has_stalled(const History& history, Time now, Seconds span, double rate) {
  const Seconds half = span / 2;
  const auto before = history::merged(history.between(now - span, now - half));
  const auto after = history::merged(history.between(now - half));
  // Each half needs a sample in its own first half.
  if (!before || !after || before->begin > now - span + half / 2 || after->begin > now - half / 2) return false;
  const double gain = std::max(after->floor - before->floor, after->peak - before->peak);
  return gain < rule::kStalledPace * rate * half.count();
}

std::optional<Seconds> sudden_stop(const History& history, const StopScope& scope) {
  const Seconds shortest = std::max(scope.shortest, rule::kSpacingsInStop * scope.spacing);
  for (Seconds span = shortest; span > Seconds{} && span <= scope.longest; span *= rule::kLengthStep) {
    const auto readings = history.between(scope.now - span);
    if (readings.size() < 2) continue;
    // It may have given some back, as a cache that evicts does, but has not grown before or since.
    const auto still = *history::merged(readings);
    const double gain = std::max(still.peak - readings.front().floor, readings.back().peak - still.floor);
    const double expected = scope.rate * (scope.now - still.begin).count();
    if (gain >= rule::kStalledPace * expected) continue;

    const Seconds lead_in = std::max(rule::kSpansBeforeStop * span, (rule::kTrendParts + 1) * scope.spacing);
    const auto before = fit_rising_trend(history, still.begin - lead_in, still.begin, 0);
    if (before && before->rate >= rule::kKeptPace * scope.rate && expected >= rule::kSmoothRise * before->band) {
      return span;
    }
  }
  return {};
}

}  // namespace memscout::analysis
