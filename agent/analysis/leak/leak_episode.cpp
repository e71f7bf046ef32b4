#include "agent/analysis/leak/leak_episode.h"

#include <algorithm>

#include "agent/analysis/leak/series_shapes.h"

namespace memscout::analysis {

using namespace std::chrono_literals;

LeakEpisode::LeakEpisode(const LeakFinding& finding, Seconds least_patience)
    : state_(finding.state),
      onset_(finding.trend.begin),
      pace_since_(finding.trend.begin),
      base_(finding.trend.base),
      found_rate_(finding.trend.rate),
      trend_(finding.trend),
      patience_(patience_for(finding.trend)),
      least_patience_(least_patience) {}

void LeakEpisode::confirm(const LeakFinding& finding) {
  if (finding.state < state_) return;
  // A suspicion may have begun with something else, such as a warm-up.
  if (finding.state > state_ || finding.trend.begin < onset_) {
    onset_ = pace_since_ = finding.trend.begin;
    base_ = finding.trend.base;
    found_rate_ = finding.trend.rate;
    patience_ = patience_for(finding.trend);
  } else if (finding.trend.rate >= kQuickening * trend_.rate) {
    pace_since_ = finding.trend.begin;
    least_patience_ = patience();  // the slower leak may outlast this one
  }
  state_ = finding.state;
  trend_ = finding.trend;
}

void LeakEpisode::measure(const history::History& history, Time now, Seconds spacing) {
  const Seconds whole = std::min<Seconds>(now - pace_since_, std::max<Seconds>(14 * 24h, 30 * spacing));
  std::optional<FloorTrend> chosen;
  for (Seconds length = whole; length >= std::max<Seconds>(whole / 8, 3min); length /= 1.5) {
    const auto trend = fit_rising_trend(history, now - length, now, 0);
    // A shorter window only counts where the change of pace stands out from the band, and is no mere tooth.
    if (!trend || (length < whole && length < 2 * patience_ && trend->rise() < 4 * trend_.band)) continue;

    chosen = trend;
    if (trend->straight() || std::abs(trend->late_rate - trend->early_rate) * length.count() < 2 * trend->band) break;
  }
  if (!chosen) return;
  trend_ = *chosen;
  // The bend where growth stops widens the band, and must not pass for a habit of pausing.
  const bool keeps_pace = trend_.straight() && trend_.late_rate >= 0.9 * trend_.early_rate;
  if (keeps_pace && trend_.length() > whole / 3) patience_ = patience_for(trend_);
  toothed_ = has_teeth(trend_, toothed_);
  if (const auto steps = find_steps(history, trend_)) steps_ = Rhythm{*steps};
  // Steps drown in noise as the level rises. While the pace is the same, they are taken to go on.
  if (steps_ && std::abs(steps_->size / steps_->period.count() - trend_.rate) > trend_.rate / 3) steps_.reset();
}

bool LeakEpisode::has_ended(const history::History& history, Time now, Seconds spacing) const {
  // Slow growth is easily hidden by the wandering of the level, so it gets the time to add a tenth.
  const Seconds shortest =
      std::clamp<Seconds>(Seconds{trend_.level / 10 / found_rate_}, state_ == State::leaking ? 10min : 5min, 3h);
  const double rate = std::clamp(trend_.rate, found_rate_ / 2, found_rate_);
  return has_stalled(history, now, std::max({patience(), shortest, 10 * spacing}), rate);
}

void LeakEpisode::describe(DetectorVerdict& verdict, Time now, double value, const std::optional<Room>& room) const {
  verdict.state = state_;
  verdict.shape = shape();
  verdict.growth = Growth{trend_.rate, trend_.low, trend_.high, now - onset_};
  verdict.steps = steps_;
  if (!room) return;
  // The line is carried forward only as far as the next measurement should be: beyond that, growth has paused.
  const double crest = trend_.crest + trend_.rate * std::min(now - trend_.end, patience() / 2).count();
  const double left = static_cast<double>(room->left) - std::max(0.0, crest - value);
  verdict.exhaustion = Exhaustion{room->bound, Seconds{std::max(0.0, left) / trend_.rate}};
}

}  // namespace memscout::analysis
