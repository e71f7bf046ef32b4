#include "agent/analysis/leak_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace memscout::analysis {
namespace {

using namespace std::chrono_literals;
using history::Bucket;
using history::History;

constexpr Seconds kShortestWindow = 195s;
constexpr std::array kLengthsInOctave{1.0, 1.189, 1.414, 1.682};
constexpr Seconds kShortestSuspicion = 6min;
constexpr Seconds kShortestLeak = 13min;  ///< Longer than the ramp of a typical batch job or burst of load.
constexpr double kAmpleSamples = 24;      ///< Fewer line up by chance, so they must show more growth.
constexpr Seconds kLookBack = 8 * 24h;    ///< Takes in a weekly cycle.

/// The highest level that `buckets` stayed at or above for `duration`. Those too wide to tell count with their peak,
/// unless the narrow ones reach as high: then these show what such a peak is worth.
double highest_level_held(std::span<const Bucket> buckets, Seconds duration) {
  float held = 0;
  float narrow_peak = 0;
  float wide_peak = 0;
  for (std::size_t first = 0; first < buckets.size(); ++first) {
    std::size_t end = first + 1;
    float floor = buckets[first].floor;
    for (; end < buckets.size() && buckets[end].begin - buckets[first].begin < duration && floor > held; ++end) {
      floor = std::min(floor, buckets[end].floor);
    }
    held = std::max(held, floor);
    const bool wide = first + 1 < buckets.size() && buckets[first + 1].begin - buckets[first].begin > duration;
    float& peak = wide ? wide_peak : narrow_peak;
    peak = std::max(peak, buckets[first].peak);
  }
  return wide_peak > narrow_peak * 1.1F ? std::max(held, wide_peak) : held;
}

/// How far floors that are `duration` apart are wont to fall. The largest fall is passed over as a one-off.
double usual_setback(std::span<const Bucket> buckets, Seconds duration) {
  std::array<float, 2> largest{};
  float fall = 0;
  const auto end_fall = [&] {
    largest = {std::max(largest[0], fall), std::max(largest[1], std::min(largest[0], fall))};
    fall = 0;
  };
  float previous = 0;
  for (auto bucket = buckets.begin(); bucket != buckets.end();) {
    const Time end = bucket->begin + duration;
    float floor = bucket->floor;
    while (++bucket != buckets.end() && bucket->begin < end) floor = std::min(floor, bucket->floor);
    if (floor < previous) {
      fall += previous - floor;
    } else {
      end_fall();
    }
    previous = floor;
  }
  end_fall();
  return largest[1];
}

/// The growth in the half-length before a window, unless that reaches back past the start.
std::optional<double> lead_in_rate(const History& history, const SeriesPast& past, const FloorTrend& trend) {
  const Time begin = trend.begin - trend.length() / 2;
  if (begin < past.started) return {};
  const Seconds part = trend.length() / kTrendParts;
  const auto before = history::merged(history.between(begin, begin + 2 * part));
  const auto after = history::merged(history.between(trend.begin, trend.begin + 2 * part));
  if (!before || !after) return {};
  return (after->floor - before->floor) / (after->begin - before->begin).count();
}

/// Weighs one window that is known to rise in a sustained way.
class WindowEvidence {
 public:
  WindowEvidence(const History& history, const SeriesPast& past, const LeakThresholds& thresholds,
                 const FloorTrend& trend)
      : history_(history), past_(past), thresholds_(thresholds), trend_(trend) {}

  std::optional<State> state(double needed, std::optional<double> room) const {
    if (trend_.slowing) return {};
    const auto lead_in = lead_in_rate(history_, past_, trend_);
    const bool runaway = is_runaway(room);
    if (lead_in > 1.3 * trend_.rate && !runaway) return {};
    if (!is_still_rising(history_, trend_) || !stands_out()) return {};
    if (is_back(needed)) return State::leaking;

    const double news = trend_.level - level_seen_before();
    if (runaway && news >= trend_.rise() / 2) return State::leaking;
    // After a level stretch, growth is known not to be a warm-up.
    const bool onset = lead_in && std::abs(*lead_in) < trend_.rate / 2;
    const bool long_enough = (onset && trend_.length() >= kShortestLeak) || outlasts(thresholds_.warm_up);
    if (long_enough && trend_.sure_rise >= needed && news >= needed / 2) return State::leaking;
    if (trend_.length() >= kShortestSuspicion && news >= needed / 4) return State::suspect;
    return {};
  }

 private:
  /// From the noise: what can fall by some amount can rise as far by chance.
  [[nodiscard]] bool stands_out() const {
    // Teeth may be taller than the rise if there have been many, and their troughs lie on a line.
    const bool even_troughs = trend_.length() >= 6h && trend_.sure_rise >= 10 * trend_.scatter;
    if (trend_.sure_rise < 2.5 * trend_.band && !even_troughs) return false;
    const Time recent = std::max(past_.started, trend_.begin - 16 * trend_.length());
    return trend_.sure_rise >= 2.5 * usual_setback(history_.between(recent), trend_.length() / kTrendParts);
  }

  /// The window may leave out the first fifth of the time, when everything grows fast.
  [[nodiscard]] bool outlasts(Seconds warm_up) const {
    const Seconds age = trend_.end - past_.started;
    // In its first hours an instance is likely to be warming up, and gets the benefit of the doubt.
    if (age < 4 * warm_up && trend_.late_rate < 0.9 * trend_.early_rate) return false;
    return age >= warm_up && trend_.length() >= std::max(warm_up * 0.8, kShortestLeak);
  }

  [[nodiscard]] bool is_runaway(std::optional<double> room) const {
    const bool pressing = !room || *room < trend_.rate * Seconds{1h}.count();
    return thresholds_.runaway_per_second && trend_.rate >= *thresholds_.runaway_per_second && pressing &&
           trend_.rise() >= trend_.base / 4;
  }

  /// Growth at the rate of the leak that the last restart cut off needs less evidence.
  [[nodiscard]] bool is_back(double needed) const {
    return past_.earlier_rate && trend_.rate >= *past_.earlier_rate / 2 && trend_.rate <= *past_.earlier_rate * 2 &&
           from_start() && trend_.sure_rise >= needed / 2 && outlasts(thresholds_.warm_up / 2);
  }

  [[nodiscard]] bool from_start() const { return trend_.begin - past_.started <= trend_.length() / 2; }

  /// Growth from the start is judged afresh: that the last instance got as far before it ended proves nothing.
  [[nodiscard]] double level_seen_before() const {
    const Time since = std::max(from_start() ? past_.started : past_.relevant_since, trend_.begin - kLookBack);
    const double held = highest_level_held(history_.between(since, trend_.begin), trend_.length() / kTrendParts);
    return std::max({held, trend_.base, past_.usual_level, past_.cleared_level});
  }

  const History& history_;
  const SeriesPast& past_;
  const LeakThresholds& thresholds_;
  const FloorTrend& trend_;
};

}  // namespace

LeakThresholds thresholds_for(Resource resource, const LeakSettings& settings) {
  constexpr double kRunawayBytesPerSecond = 20 * kMiB;
  const bool memory = resource == Resource::memory;
  return {.least_growth = static_cast<double>(memory ? settings.min_growth_bytes : settings.min_growth_tasks),
          .least_ratio = settings.min_growth_ratio,
          .warm_up = settings.warm_up,
          .crash_loop_kills = settings.crash_loop_kills,
          .runaway_per_second = memory ? std::optional(kRunawayBytesPerSecond) : std::nullopt};
}

double ratio_needed(Seconds length, bool week_seen, const LeakThresholds& thresholds) {
  // In multiples of the setting. Until a whole week has been seen, a rise of some hours may be the morning of a daily
  // cycle, so it must be more than a sine wave of that swing can do in the time.
  constexpr double kDailySwing = 9;
  constexpr double kOverDays = 2.5;
  const double brief = 1h / length;
  const double morning = kDailySwing * std::sin(std::numbers::pi * std::min<double>(length / 24h, 0.5));
  const double lasting = week_seen || length >= 18h ? std::min(morning, kOverDays) : morning;
  return thresholds.least_ratio * std::max(brief, lasting);
}

std::optional<LeakFinding> search_for_leak(const History& history, const SeriesPast& past,
                                           const LeakThresholds& thresholds, const SearchScope& scope) {
  const auto buckets = history.buckets();
  if (buckets.empty()) return {};
  std::optional<LeakFinding> best;
  // Windows grow backwards from now, so one walk finds the lowest floor of each, which rules most of them out.
  auto oldest = buckets.rbegin();
  const double latest = oldest->peak;
  double lowest = latest;
  for (int index = 0; index < scope.octaves * 4; ++index) {
    const Seconds length = kShortestWindow * (1 << index / 4) * kLengthsInOctave[index % 4];
    const Time begin = scope.now - length;
    if (begin < past.started) break;
    for (; oldest != buckets.rend() && oldest->begin >= begin; ++oldest)
      lowest = std::min<double>(lowest, oldest->floor);
    if (length < scope.shortest || oldest - buckets.rbegin() < kTrendParts) continue;
    if (latest - lowest < std::max(thresholds.least_growth, thresholds.least_ratio * lowest) / 3) continue;

    const bool week_seen = begin - past.relevant_since >= 7 * 24h;
    const double scarcity = std::max(1.0, kAmpleSamples / static_cast<double>(oldest - buckets.rbegin()));
    const double needed =
        std::max(thresholds.least_growth, lowest * scarcity * ratio_needed(length, week_seen, thresholds));
    const double runaway = thresholds.runaway_per_second.value_or(HUGE_VAL) * length.count();
    const double least_rise = length < kShortestSuspicion ? runaway : std::min(needed / 2, runaway);
    if (latest - lowest < least_rise * 2 / 3) continue;

    const auto trend = fit_rising_trend(history, begin, scope.now, least_rise);
    if (!trend) continue;
    const auto state = WindowEvidence(history, past, thresholds, *trend).state(needed, scope.room);
    if (state && (!best || *state >= best->state)) best = LeakFinding{*state, *trend};
  }
  return best;
}

}  // namespace memscout::analysis
