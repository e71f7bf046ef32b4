#include "agent/analysis/leak/curve/leak_search.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "agent/analysis/leak/curve/step_search.h"

namespace memscout::analysis {
namespace {

/// A fitted rise reaches back to the window's very beginning, so it can be a little more than the readings span.
constexpr double kSpannedPartOfRise = 2.0 / 3;

/// Steps are looked for as often as the windows of this octave are: every 80 s.
constexpr int kOctavesForSteps = 3;

/// The least rise that could make anything of a window, however clean its line.
double least_telling_rise(const Window& window, Seconds length, double lowest, double most_rise,
                          const LeakThresholds& thresholds) {
  const double runaway = thresholds.runaway_per_second * length.count();
  if (length < rule::kShortestSuspicion) return runaway;
  return std::min(runaway, rule::kSuspectPart * window.rise_needed(lowest, most_rise / length.count(), HUGE_VAL));
}

}  // namespace

LeakThresholds thresholds_for(Resource resource, const LeakSettings& settings) {
  return {.least_growth = resource->least_growth(settings),
          .least_ratio = settings.min_growth_ratio,
          .warm_up = settings.warm_up,
          .crash_loop_kills = settings.crash_loop_kills,
          .runaway_per_second = resource == Resource::memory ? rule::kRunawayBytesPerSecond : HUGE_VAL,
          .expected_level = resource->unit == Unit::bytes ? static_cast<double>(settings.expected_size) : 0,
          .hidden_rise = resource == Resource::heap ? rule::kHiddenRiseOfHeap : rule::kHiddenRise};
}

Seconds window_length(int index) {
  static const auto lengths = [] {
    std::array<Seconds, std::size_t{rule::kWindowOctaves} * rule::kWindowsInOctave> all{};
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i] = rule::kShortestWindow * std::exp2(static_cast<double>(i) / rule::kWindowsInOctave);
    }
    return all;
  }();
  return lengths[static_cast<std::size_t>(index)];
}

std::optional<LeakFinding> search_for_leak(const SeriesView& series, const SearchScope& scope) {
  const auto buckets = series.history.buckets();
  if (buckets.empty()) return {};
  std::optional<LeakFinding> best;
  // Windows grow backwards from now, so one walk finds the lowest floor of each, which rules most of them out.
  auto oldest = buckets.rbegin();
  const double latest = oldest->peak;
  double lowest = latest;
  for (int index = 0; index < scope.octaves * rule::kWindowsInOctave; ++index) {
    const Seconds length = window_length(index);
    const Time begin = series.now - length;
    if (begin < series.past.started) break;
    for (; oldest != buckets.rend() && oldest->begin >= begin; ++oldest) {
      lowest = std::min<double>(lowest, oldest->floor);
    }
    if (oldest - buckets.rbegin() < rule::kTrendParts) continue;

    const double most_rise = (latest - lowest) / kSpannedPartOfRise;
    const double known_rise = length < scope.known_length ? rule::kQuickening * scope.known_rate * length.count() : 0;
    if (most_rise < std::max(known_rise, rule::kSuspectPart * series.thresholds.least_growth)) continue;

    const Window window(series, length);
    const double least_rise =
        std::max(known_rise, least_telling_rise(window, length, lowest, most_rise, series.thresholds));
    if (most_rise < least_rise) continue;
    // A leak that is back need not be news.
    if (!series.past.earlier_rate && !window.is_news(latest - rule::kSuspectPart * rule::kNewPart * least_rise))
      continue;

    const auto finding = window.judge(least_rise);
    if (finding && (!best || finding->state >= best->state)) best = finding;
  }
  if ((best && best->state == State::leaking) || scope.known_length > Seconds::zero() ||
      scope.octaves < kOctavesForSteps)
    return best;
  const auto steps = search_for_steps(series);
  return steps && (!best || steps->state > best->state) ? steps : best;
}

}  // namespace memscout::analysis
