#include "agent/analysis/leak/leak_episode.h"

#include <algorithm>
#include <cmath>

#include "agent/analysis/leak/curve/series_shapes.h"
#include "agent/analysis/leak/curve/stalls.h"

namespace memscout::analysis {

LeakEpisode::LeakEpisode(const LeakFinding& finding, Seconds least_patience)
    : state_(finding.state),
      onset_(finding.trend.begin),
      pace_since_(finding.trend.begin),
      base_(finding.trend.base),
      found_rate_(finding.trend.rate),
      trend_(finding.trend),
      patience_(patience_for(finding.trend)),
      least_patience_(least_patience),
      longest_tread_(finding.longest_tread) {}

void LeakEpisode::confirm(const LeakFinding& finding) {
  if (finding.state < state_) return;
  // A suspicion may have begun with something else, such as a warm-up.
  if (finding.state > state_ || finding.trend.begin < onset_) {
    onset_ = pace_since_ = finding.trend.begin;
    base_ = finding.trend.base;
    found_rate_ = finding.trend.rate;
    patience_ = patience_for(finding.trend);
  } else if (finding.trend.rate >= rule::kQuickening * trend_.rate) {
    pace_since_ = finding.trend.begin;
    least_patience_ = patience();  // the slower leak may outlast this one
  }
  state_ = finding.state;
  longest_tread_ = std::max(longest_tread_, finding.longest_tread);
  trend_ = finding.trend;
}

void LeakEpisode::measure(const history::History& history, Time now, Seconds spacing) {
  const Seconds whole =
      std::min(now - pace_since_, std::max(rule::kLongestMeasure, rule::kReadingsInMeasure * spacing));
  const Seconds shortest =
      std::max({rule::kShortestMeasurePart * whole, rule::kShortestMeasure, rule::kTreadsToEnd * longest_tread_});
  std::optional<FloorTrend> chosen;
  for (Seconds length = whole; length >= shortest; length /= rule::kLengthStep) {
    const auto trend = fit_rising_trend(history, now - length, now, 0);
    if (!trend) continue;
    const bool may_be_tooth = length < 2 * patience_ && trend->rise() < 2 * rule::kChangeOfPace * trend_.band;
    if (length < whole && may_be_tooth) continue;

    chosen = trend;
    const double bend = std::abs(trend->late_rate - trend->early_rate) * length.count();
    if (trend->straight() || bend < rule::kChangeOfPace * trend->band) break;
  }
  if (!chosen) return;
  trend_ = *chosen;
  // The bend where growth stops widens the band, and must not pass for a habit of pausing.
  const bool keeps_pace = trend_.straight() && trend_.late_rate >= rule::kYoungSlowing * trend_.early_rate;
  if (keeps_pace && trend_.length() > rule::kTellingPart * whole) patience_ = patience_for(trend_);
  toothed_ = has_teeth(trend_, toothed_);
  follow_steps(history, now);
}

void LeakEpisode::follow_steps(const history::History& history, Time now) {
  if (const auto found = find_steps(history, trend_)) {
    const auto differs = [&](Seconds period) {
      return std::chrono::abs(period - found->period) > rule::kSamePeriod * period;
    };
    if (!sighting_ || differs(sighting_->period)) sighting_ = Sighting{found->period, now, now};
    sighting_->last = now;
    if (steps_ && differs(steps_->period)) steps_.reset();
    if (steps_ || now - sighting_->first >= rule::kPeriodsToClaim * found->period) steps_ = Rhythm{*found};
  }
  if (!steps_) return;
  const Seconds unseen_for = sighting_ ? now - sighting_->last : Seconds{};
  const bool lost = unseen_for > std::max(rule::kUnseenPeriods * steps_->period, rule::kUnseenPart * (now - onset_));
  const bool other_pace = std::abs(steps_->size / steps_->period.count() - trend_.rate) > rule::kKeptPace * trend_.rate;
  if (lost || other_pace) steps_.reset();
}

void LeakEpisode::watch_for_stop(const history::History& history, Time now, Seconds spacing, Seconds longest) {
  if (stop_) {
    if (!has_resumed(history, now, spacing)) return;
    longest_stop_ = std::max(longest_stop_, std::min(now - stop_->since, rule::kLongestLearntStop));
    stop_.reset();
    resumed_ = now;
    return;
  }
  const StopScope scope{
      .now = now,
      .rate = trend_.rate,
      .spacing = spacing,
      .shortest = std::max(rule::kShortestStop, rule::kLongerThanStops * std::max(longest_stop_, longest_tread_)),
      .longest = std::min({longest, std::max(patience(), rule::kShortestEnd), now - resumed_.value_or(onset_)})};
  if (const auto span = sudden_stop(history, scope)) stop_ = Stop{now - *span, history.buckets().back().peak, *span};
}

/// The floor has left the level of the stop, and has either caught up or is rising again.
bool LeakEpisode::has_resumed(const history::History& history, Time now, Seconds spacing) const {
  const double pace = rule::kKeptPace * trend_.rate;
  const auto lately = history::merged(history.between(now - stop_->span / 2));
  const double gain = lately ? lately->floor - stop_->level : 0;
  if (gain < pace * stop_->span.count()) return false;
  if (gain >= pace * (now - stop_->since).count()) return true;
  const Seconds length = std::max(2 * stop_->span, (rule::kTrendParts + 1) * spacing);
  return fit_rising_trend(history, now - length, now, pace * length.count()).has_value();
}

bool LeakEpisode::has_ended(const history::History& history, Time now, Seconds spacing, double hidden_rise) const {
  const Seconds shortest = state_ == State::leaking && !stop_ ? rule::kShortestClearing : rule::kShortestEnd;
  const double hidden = state_ == State::leaking ? hidden_rise : rule::kHiddenRise;
  const Seconds hiding = std::min(Seconds{hidden * trend_.level / found_rate_}, rule::kLongestHiding);
  const double rate = std::clamp(trend_.rate, found_rate_ / rule::kSameLeak, found_rate_);
  return has_stalled(history, now, std::max({patience(), shortest, hiding, rule::kReadingsToEnd * spacing}), rate);
}

bool LeakEpisode::is_undone_by(Time now, double value) const {
  // The last floor may lie on a tooth, which is no part of the gain.
  const double most_gain = rule::kSameLeak * found_rate_ * (now - onset_).count();
  return value < base_ + rule::kUndoneTo * std::min(gained(), most_gain);
}

void LeakEpisode::describe(DetectorVerdict& verdict, Time now, double value, const std::optional<Room>& room) const {
  verdict.state = state_;
  verdict.shape = shape();
  verdict.growth = Growth{trend_.rate, trend_.low, trend_.high, now - onset_, stop_.has_value()};
  verdict.steps = steps_;
  if (!room || stop_) return;
  // The line is carried forward only as far as the next measurement should be: beyond that, growth has paused.
  const double crest = trend_.crest + trend_.rate * std::min(now - trend_.end, patience() / 2).count();
  const double left = static_cast<double>(room->left) - std::max(0.0, crest - value);
  verdict.exhaustion = Exhaustion{room->bound, Seconds{std::max(0.0, left) / trend_.rate}};
}

}  // namespace memscout::analysis
