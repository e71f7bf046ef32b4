#include "agent/analysis/leak/earlier_leak.h"

#include <algorithm>
#include <numeric>

namespace memscout::analysis {

EarlierLeak::EarlierLeak(const LeakEpisode& episode, Time ended, Stage stage)
    : stage_(stage),
      rate_(episode.trend().rate),
      pause_(std::min(episode.trend().pause(), episode.patience())),
      evidence_(ended - episode.onset()),
      ended_(ended),
      shape_(episode.shape()) {}

void EarlierLeak::see_leak(double rate) {
  if (!is_fixed() || rate >= rule::kStalledPace * rate_) stage_ = Stage::watched;
}

void EarlierLeak::see_restart() {
  if (is_fixed()) stage_ = Stage::watched;
}

bool EarlierLeak::is_disproved(const SeriesView& series, double level) const {
  const auto& thresholds = series.thresholds;
  const double proving_rise = std::max(thresholds.least_growth, rule::kProvingRise * thresholds.least_ratio * level);
  // The window must be long enough for the old leak to have shown, through both its own pauses and today's noise.
  const Seconds length = std::max({rule::kShortestProof, age(series) / 2, rule::kPatientPauses * pause_,
                                   rule::kReadingsInProof * series.spacing, Seconds{proving_rise / rate_}});
  if (age(series) < length) return false;
  if (!ended_by(series.past.started) && age(series) < rule::kProofAfterCollection * evidence_) return false;
  const auto trend = fit_floor_trend(series.history, series.now - length, series.now);
  if (!trend || trend->band > rate_ * length.count()) return false;
  return std::max(trend->high, std::midpoint(trend->early_rate, trend->late_rate)) < rule::kStalledPace * rate_;
}

bool EarlierLeak::has_expired(const SeriesView& series) const {
  if (is_fixed()) return age(series) > rule::kFixShownFor;
  const Seconds length = std::max(evidence_, series.thresholds.warm_up);
  return age(series) > rule::kLengthsToForget * length + rule::kPausesToForget * pause_;
}

State EarlierLeak::meanwhile() const {
  if (stage_ == Stage::presumed) return State::leaking;
  return stage_ == Stage::suspected ? State::suspect : State::stable;
}

EarlierLeak::Stage EarlierLeak::stage_for(State meanwhile) {
  if (meanwhile == State::leaking) return Stage::presumed;
  return meanwhile == State::suspect ? Stage::suspected : Stage::watched;
}

Seconds EarlierLeak::age(const SeriesView& series) const { return series.now - std::max(series.past.started, ended_); }

}  // namespace memscout::analysis
