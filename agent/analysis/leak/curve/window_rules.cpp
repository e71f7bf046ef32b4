#include "agent/analysis/leak/curve/window_rules.h"

#include <algorithm>
#include <cmath>

#include "agent/analysis/leak/curve/precedents.h"
#include "agent/analysis/leak/curve/stalls.h"

namespace memscout::analysis {
namespace {

/// How many times the noise the rise is. One that bends or follows an ebb, as a morning does, is no clearer than load.
double clarity_of(const FloorTrend& trend, const Setbacks& setbacks, std::optional<double> lead_in) {
  const double noise = std::max(trend.band, setbacks.usual);
  const double clarity = noise > 0 ? trend.sure_rise / noise : HUGE_VAL;
  const bool gathers_pace =
      lead_in && *lead_in > rule::kStalledPace * trend.rate && *lead_in < rule::kSlowing * trend.rate;
  const bool has_ebbed = trend.sure_rise < rule::kClearerThanLoad * setbacks.gradual;
  return trend.even && !gathers_pace && !has_ebbed ? clarity : std::min(clarity, rule::kClearerThanLoad);
}

}  // namespace

std::optional<LeakFinding> Window::judge(double least_rise) const {
  const auto trend = fit_rising_trend(series_.history, begin_, series_.now, least_rise);
  const auto state = trend ? state_of(*trend) : std::nullopt;
  if (!state) return {};
  return LeakFinding{*state, *trend};
}

std::optional<State> Window::state_of(const FloorTrend& trend) const {
  if (trend.level < series_.thresholds.expected_level) return {};
  const auto lead_in = lead_in_rate();
  if (is_slowing(trend, lead_in) || !is_still_rising(series_.history, trend)) return {};

  const Time recent = std::max(series_.past.started, begin_ - rule::kSetbackWindows * length_);
  const auto setbacks = setbacks_in(series_.history.between(recent), part());
  if (!stands_out(trend, setbacks.usual) || has_stopped(trend)) return {};
  if (is_runaway(trend) && is_news(trend.level - rule::kNewPartOfRunaway * trend.rise())) return State::leaking;

  const double needed = rise_needed(trend.base, trend.rate, clarity_of(trend, setbacks, lead_in));
  if (length_ < rule::kShortestSuspicion || trend.sure_rise < rule::kSuspectPart * needed) return {};
  if (is_back(trend)) return State::leaking;

  const double new_part = std::max(rule::kSuspectPart * needed, rule::kNewPart * trend.rise());
  if (trend.sure_rise >= needed && is_long_enough(trend, lead_in) && is_news(trend.level - new_part)) {
    return State::leaking;
  }
  if (is_news(trend.level - rule::kSuspectPart * new_part)) return State::suspect;
  return {};
}

double Window::rise_needed(double base, double rate, double clarity) const {
  const double brief = rule::kReferenceWindow / length_;
  const double morning = morning_rise(clarity);
  const double slow = std::clamp(length_ / rule::kSlowestLeak, rule::kLeastRise, rule::kLastingRise);
  const double samples = static_cast<double>(series_.history.between(begin_).size());
  const double scarcity = std::max(1.0, rule::kAmpleSamples / samples);
  const double ratio = series_.thresholds.least_ratio * std::max({brief, morning, slow}) * scarcity * leisure(rate);
  return std::max(series_.thresholds.least_growth, ratio * base);
}

/// What the morning of a daily cycle could do in this time, until the window or the past is long enough to show one.
double Window::morning_rise(double clarity) const {
  double rise = length_ / rule::kMorningPace;
  if (clarity >= rule::kTimesNoise) rise = std::min(rise, rule::kDailySwing);
  const bool cycles_known = begin_ - series_.past.relevant_since >= rule::kCyclesKnown;
  if (cycles_known || length_ >= rule::kLongestMorning) rise = std::min(rise, rule::kLastingRise);
  if (length_ >= rule::kBeyondDailyCycle) rise = std::min(rise, rule::kRiseOverDays);
  const double like_load = std::min(1.0, rule::kClearerThanLoad / clarity);
  return rise * like_load * like_load;
}

/// 1 where there is time to wait for more evidence, and less the sooner the bound.
double Window::leisure(double rate) const {
  if (!series_.room || length_ < rule::kLongestBurst) return 1;
  return std::clamp(Seconds{*series_.room / rate} / rule::kTimeToWait, rule::kLeastLeisure, 1.0);
}

bool Window::is_news(double level) const {
  const auto& past = series_.past;
  if (level < std::max(past.usual_level, past.cleared_level)) return false;
  // Growth from the start is judged afresh: that the last instance got as far before it ended proves nothing.
  const Time since = std::max(from_start() ? past.started : past.relevant_since, begin_ - rule::kLookBack);
  // The window may begin just before the top of the last tooth, so its first quarter counts as the past.
  return !was_held(series_.history.between(since, begin_ + length_ / 4), level, part());
}

/// The growth just before the window, if there is enough of that after the rush of the start.
std::optional<double> Window::lead_in_rate() const {
  const Time begin =
      std::max(begin_ - length_ / 2, series_.past.started + rule::kStartingRush * series_.thresholds.warm_up);
  if (begin_ - begin < rule::kShortestLeadIn * length_) return {};
  const Seconds width = (begin_ - begin) / 2;
  const auto before = history::merged(series_.history.between(begin, begin + width));
  const auto after = history::merged(series_.history.between(begin_, begin_ + width));
  if (!before || !after) return {};
  return (after->floor - before->floor) / (after->begin - before->begin).count();
}

bool Window::is_slowing(const FloorTrend& trend, std::optional<double> lead_in) const {
  const double steeper = from_start() ? rule::kSteeperShortLeadIn : rule::kSteeperLeadIn;
  return trend.slowing || (lead_in > steeper * trend.rate && !is_runaway(trend));
}

bool Window::has_stopped(const FloorTrend& trend) const {
  return sudden_stop(series_.history,
                     {.now = series_.now, .rate = trend.rate, .spacing = series_.spacing, .longest = part()})
      .has_value();
}

bool Window::stands_out(const FloorTrend& trend, double setback) const {
  const double times = length_ >= rule::kBeyondDailyCycle ? rule::kTimesScatterOverDays : rule::kTimesScatter;
  const bool on_a_line = trend.sure_rise >= times * trend.scatter;
  const bool above_falls = trend.sure_rise >= rule::kTimesNoise * setback;
  const bool above_teeth = trend.sure_rise >= rule::kTimesNoise * trend.band;
  if (above_teeth) return above_falls || on_a_line;
  return above_falls && on_a_line && length_ >= rule::kManyTeeth;
}

bool Window::is_long_enough(const FloorTrend& trend, std::optional<double> lead_in) const {
  // After a level stretch, growth is known not to be a warm-up.
  const bool after_level = lead_in && std::abs(*lead_in) < rule::kLevelLeadIn * trend.rate && !from_start();
  if (after_level && length_ >= rule::kShortestLeak) return true;
  const bool pressing = series_.room && *series_.room < rule::kPressing * trend.rate * age().count();
  return outlasts(trend, pressing ? series_.thresholds.warm_up / 2 : series_.thresholds.warm_up);
}

bool Window::outlasts(const FloorTrend& trend, Seconds warm_up) const {
  const bool young = age() < rule::kYoungWarmUps * warm_up;
  if (young && trend.late_rate < rule::kYoungSlowing * trend.early_rate) return false;
  return age() >= warm_up && length_ >= std::max((1 - rule::kStartingRush) * warm_up, rule::kShortestLeak);
}

bool Window::is_runaway(const FloorTrend& trend) const {
  const bool near = !series_.room || *series_.room < trend.rate * rule::kRunawayTimeLeft.count();
  return trend.rate >= series_.thresholds.runaway_per_second && trend.rise() >= rule::kRunawayRise * trend.base && near;
}

/// Growth at the rate of the leak that the last restart cut off needs less evidence.
bool Window::is_back(const FloorTrend& trend) const {
  const auto earlier = series_.past.earlier_rate;
  return earlier && trend.rate >= *earlier / rule::kSameLeak && trend.rate <= *earlier * rule::kSameLeak &&
         from_start() && outlasts(trend, series_.thresholds.warm_up / 2);
}

}  // namespace memscout::analysis
