#include "agent/analysis/leak/leak_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "agent/analysis/leak/precedents.h"

namespace memscout::analysis {
namespace {

using namespace std::chrono_literals;

using history::History;

constexpr Seconds kShortestWindow = 195s;
constexpr std::array kLengthsInOctave{1.0, 1.189, 1.414, 1.682};
constexpr Seconds kShortestSuspicion = 6min;
constexpr Seconds kShortestLeak = 13min;  ///< Longer than the ramp of a typical batch job or burst of load.
constexpr double kAmpleSamples = 24;      ///< Fewer line up by chance, so they must show more growth.
constexpr Seconds kLookBack = 8 * 24h;    ///< Takes in a weekly cycle.

/// One window that ends now, and the tests that it must pass.
class WindowEvidence {
 public:
  WindowEvidence(const History& history, const SeriesPast& past, const LeakThresholds& thresholds, Time begin, Time end)
      : history_(history), past_(past), thresholds_(thresholds), begin_(begin), end_(end) {}

  /// `needed` is the rise that makes a leak of this window; half of it makes a suspect.
  [[nodiscard]] std::optional<State> state(const FloorTrend& trend, double needed, std::optional<double> room) const {
    const auto lead_in = lead_in_rate();
    const bool runaway = is_runaway(trend, room);
    // A lead-in that the start cuts short is measured less well.
    if (trend.slowing || (lead_in > (from_start() ? 2 : 1.3) * trend.rate && !runaway)) return {};
    if (!is_still_rising(history_, trend) || !stands_out(trend)) return {};
    if (is_back(trend, needed)) return State::leaking;
    if (runaway && is_news(trend.level - trend.rise() / 2)) return State::leaking;

    // After a level stretch, growth is known not to be a warm-up.
    const bool onset = lead_in && std::abs(*lead_in) < trend.rate / 2 && !from_start();
    const bool long_enough = (onset && length() >= kShortestLeak) || outlasts(trend, thresholds_.warm_up);
    const double margin = std::max(needed / 2, trend.rise() / 4);
    if (long_enough && trend.sure_rise >= needed && is_news(trend.level - margin)) return State::leaking;
    if (length() >= kShortestSuspicion && is_news(trend.level - margin / 2)) return State::suspect;
    return {};
  }

  /// Growth from the start is judged afresh: that the last instance got as far before it ended proves nothing.
  [[nodiscard]] bool was_held_before(double level) const {
    const Time since = std::max(from_start() ? past_.started : past_.relevant_since, begin_ - kLookBack);
    // The window may begin just before the top of the last tooth.
    return was_held(history_.between(since, begin_ + length() / 4), level, part());
  }

 private:
  [[nodiscard]] Seconds length() const { return end_ - begin_; }
  [[nodiscard]] Seconds part() const { return length() / kTrendParts; }
  [[nodiscard]] bool from_start() const { return begin_ - past_.started <= length() / 2; }

  [[nodiscard]] bool is_news(double level) const {
    return level >= std::max(past_.usual_level, past_.cleared_level) && !was_held_before(level);
  }

  /// The growth just before the window, if there is enough of that after the rush of the start.
  [[nodiscard]] std::optional<double> lead_in_rate() const {
    const Time begin = std::max(begin_ - length() / 2, past_.started + thresholds_.warm_up / 5);
    if (begin_ - begin < length() / 6) return {};
    const Seconds width = (begin_ - begin) / 2;
    const auto before = history::merged(history_.between(begin, begin + width));
    const auto after = history::merged(history_.between(begin_, begin_ + width));
    if (!before || !after) return {};
    return (after->floor - before->floor) / (after->begin - before->begin).count();
  }

  /// From the noise: what can fall by some amount can rise as far by chance.
  [[nodiscard]] bool stands_out(const FloorTrend& trend) const {
    constexpr double kTimesNoise = 2.5;
    // Teeth may be taller than the rise if there have been many, and their troughs lie on a line.
    const bool even_troughs = length() >= 6h && trend.sure_rise >= 4 * kTimesNoise * trend.scatter;
    if (trend.sure_rise < kTimesNoise * trend.band && !even_troughs) return false;
    const Time recent = std::max(past_.started, begin_ - 16 * length());
    return trend.sure_rise >= kTimesNoise * usual_setback(history_.between(recent), part());
  }

  /// The window may leave out the first fifth of the time, when everything grows fast.
  [[nodiscard]] bool outlasts(const FloorTrend& trend, Seconds warm_up) const {
    const Seconds age = end_ - past_.started;
    // In its first hours an instance is likely to be warming up, and gets the benefit of the doubt.
    if (age < 4 * warm_up && trend.late_rate < 0.9 * trend.early_rate) return false;
    return age >= warm_up && length() >= std::max(warm_up * 0.8, kShortestLeak);
  }

  [[nodiscard]] bool is_runaway(const FloorTrend& trend, std::optional<double> room) const {
    const bool pressing = !room || *room < trend.rate * Seconds{1h}.count();
    return trend.rate >= thresholds_.runaway_per_second && trend.rise() >= trend.base / 4 && pressing;
  }

  /// Growth at the rate of the leak that the last restart cut off needs less evidence.
  [[nodiscard]] bool is_back(const FloorTrend& trend, double needed) const {
    return past_.earlier_rate && trend.rate >= *past_.earlier_rate / 2 && trend.rate <= *past_.earlier_rate * 2 &&
           from_start() && trend.sure_rise >= needed / 2 && outlasts(trend, thresholds_.warm_up / 2);
  }

  const History& history_;
  const SeriesPast& past_;
  const LeakThresholds& thresholds_;
  Time begin_;
  Time end_;
};

}  // namespace

LeakThresholds thresholds_for(Resource resource, const LeakSettings& settings) {
  constexpr double kRunawayBytesPerSecond = 20 * kMiB;
  return {.least_growth = resource->least_growth(settings),
          .least_ratio = settings.min_growth_ratio,
          .warm_up = settings.warm_up,
          .crash_loop_kills = settings.crash_loop_kills,
          .runaway_per_second = resource == Resource::memory ? kRunawayBytesPerSecond : HUGE_VAL};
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
    const double known_rise = length < scope.known_length ? kQuickening * scope.known_rate * length.count() : 0;
    if (oldest - buckets.rbegin() < kTrendParts || latest - lowest < known_rise * 2 / 3) continue;
    if (latest - lowest < std::max(thresholds.least_growth, thresholds.least_ratio * lowest) / 3) continue;

    const bool week_seen = begin - past.relevant_since >= 7 * 24h;
    const double scarcity = std::max(1.0, kAmpleSamples / static_cast<double>(oldest - buckets.rbegin()));
    const double needed =
        std::max(thresholds.least_growth, lowest * scarcity * ratio_needed(length, week_seen, thresholds));
    const double runaway = thresholds.runaway_per_second * length.count();
    const double least_rise =
        std::max(known_rise, length < kShortestSuspicion ? runaway : std::min(needed / 2, runaway));
    if (latest - lowest < least_rise * 2 / 3) continue;

    const WindowEvidence evidence(history, past, thresholds, begin, scope.now);
    if (evidence.was_held_before(latest - least_rise / 4)) continue;
    const auto trend = fit_rising_trend(history, begin, scope.now, least_rise);
    if (!trend) continue;
    const auto state = evidence.state(*trend, needed, scope.room);
    if (state && (!best || *state >= best->state)) best = LeakFinding{*state, *trend};
  }
  return best;
}

}  // namespace memscout::analysis
