#include "agent/analysis/leak/leak_tracker.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace memscout::analysis {
namespace {

using namespace std::chrono_literals;

// How often things are looked at. These save time, and decide nothing.

/// The shortest windows are judged once a tick, and each longer octave half as often as the one before.
constexpr Seconds kJudgingTick = 20s;
/// A stop is looked for about this many times in its own length.
constexpr int kLooksInStop = 8;
/// An episode is measured this many times in its length, and at least once in this many readings.
constexpr int kMeasuresInEpisode = 32;
constexpr int kReadingsBetweenMeasures = 256;
/// Likewise for the shape of an instance that has none.
constexpr int kShapesInLife = 16;
constexpr int kReadingsBetweenShapes = 128;

int octaves_due(Seconds age_before, Seconds age) {
  const auto ticks = [](Seconds time) {
    return static_cast<std::uint64_t>(std::clamp(time / kJudgingTick, 0.0, 1e18));
  };
  return std::min(static_cast<int>(std::bit_width(ticks(age_before) ^ ticks(age))), rule::kWindowOctaves);
}

/// One long gap moves this little, yet it follows a lasting change within a few readings.
Seconds usual_spacing(Seconds spacing, Seconds interval) {
  constexpr int kInertia = 4;
  return spacing > 0s ? spacing + (std::min(interval, kInertia * spacing) - spacing) / kInertia : interval;
}

}  // namespace

void LeakTracker::observe(const LeakReading& reading, const LeakThresholds& thresholds) {
  const Time last = phase_ == Phase::fall_in_doubt ? doubted_.time : latest_.time;
  if (!history_.buckets().empty() && reading.time <= last) return;
  switch (phase_) {
    case Phase::starting:
      break;
    case Phase::running:
      if ((!reading.restarts_known || reading.infer_kills) && fell_from_limit(reading))
        take_fall_from_limit(reading, thresholds);
      if (phase_ == Phase::starting || !has_fallen(reading)) break;
      phase_ = Phase::fall_in_doubt;
      doubted_ = reading;
      return;
    case Phase::fall_in_doubt:
      phase_ = Phase::running;
      if (has_fallen(reading)) take_fall(doubted_, thresholds);
      break;
  }
  record(reading, thresholds);
  publish(reading.time, thresholds);
}

void LeakTracker::record(const LeakReading& reading, const LeakThresholds& thresholds) {
  if (history_.buckets().empty()) {
    past_.relevant_since = reading.time;
    if (verdict_.state == State::learning) verdict_.since = reading.time;
  } else {
    spacing_ = usual_spacing(spacing_, reading.time - latest_.time);
  }
  if (std::exchange(phase_, Phase::running) == Phase::starting) past_.started = reading.time;
  const int octaves = octaves_due(latest_.time - past_.started, reading.time - past_.started);
  history_.add(reading.time, reading.value);
  latest_ = reading;
  if (std::exchange(judged_by_, thresholds).value_or(thresholds) != thresholds) reconsider(thresholds);
  if (undone_at_) follow_fallen_leak(reading);
  if (octaves == 0 || undone_at_) return;

  if (episode_) {
    follow_episode(octaves, thresholds);
  } else if (const auto finding = search({.octaves = octaves}, thresholds)) {
    begin_episode(*finding);
  }
  if (earlier_) watch_earlier_leak(thresholds);
  if (!episode_) find_resting_shape(octaves, thresholds);
}

SeriesView LeakTracker::view(const LeakThresholds& thresholds) const {
  SeriesView series{history_, past_, thresholds, latest_.time, spacing_};
  if (latest_.room) series.room = static_cast<double>(latest_.room->left);
  return series;
}

/// Whether work that needs doing about once an `interval`, and at most every few readings, falls on this tick.
bool LeakTracker::is_due(Seconds interval, int octaves) const {
  return octaves == rule::kWindowOctaves || kJudgingTick * (1 << octaves) > std::max(interval, 2 * spacing_);
}

std::optional<LeakFinding> LeakTracker::search(const SearchScope& scope, const LeakThresholds& thresholds) {
  past_.earlier_rate.reset();
  if (earlier_ && earlier_->ended_by(past_.started) && !earlier_->is_fixed()) past_.earlier_rate = earlier_->rate();
  return search_for_leak(view(thresholds), scope);
}

/// Keeping an episode takes less than finding one, so new thresholds would never end it by themselves.
void LeakTracker::reconsider(const LeakThresholds& thresholds) {
  if (!episode_ || undone_at_) return;
  const auto finding = search({}, thresholds);
  if (finding && finding->state >= episode_->state()) return;
  episode_.reset();
  resting_ = {};
  if (finding) begin_episode(*finding);
}

void LeakTracker::begin_episode(const LeakFinding& finding) {
  const bool resumed = paused_since_ && finding.trend.begin - *paused_since_ < rule::kLongestPause;
  const Seconds pause = resumed ? latest_.time - *paused_since_ : 0s;
  episode_ = LeakEpisode(finding, std::min(rule::kLongerThanStops * pause, rule::kLongestLearntPatience));
  episode_->measure(history_, latest_.time, spacing_);
}

void LeakTracker::follow_episode(int octaves, const LeakThresholds& thresholds) {
  const Time now = latest_.time;
  episode_->watch_for_stop(history_, now, spacing_, kJudgingTick * (kLooksInStop << octaves));
  const Seconds length = now - episode_->pace_since();
  const bool leaking = episode_->state() == State::leaking;
  const bool due = is_due(std::min(length / kMeasuresInEpisode, kReadingsBetweenMeasures * spacing_), octaves);
  const bool ended = due && episode_->has_ended(history_, now, spacing_, thresholds.hidden_rise);

  // Before an episode is closed, every longer window gets its say.
  SearchScope scope{.octaves = ended ? rule::kWindowOctaves : octaves};
  if (leaking || ended) {
    scope.known_length = now - episode_->onset();
    scope.known_rate = episode_->trend().rate;
  }
  const auto finding = search(scope, thresholds);
  const bool confirmed = finding && finding->state >= episode_->state();
  if (confirmed) episode_->confirm(*finding);
  if (ended && !confirmed) {
    if (leaking) {
      paused_since_ = now - episode_->patience();
      past_.cleared_level = recent().floor;
    }
    episode_.reset();
    resting_ = {};
  } else if (due || confirmed) {
    episode_->measure(history_, now, spacing_);
  }
}

void LeakTracker::find_resting_shape(int octaves, const LeakThresholds& thresholds) {
  const Seconds age = latest_.time - past_.started;
  const bool due = is_due(std::min(age / kShapesInLife, kReadingsBetweenShapes * spacing_), octaves);
  if (age < rule::kLearningTime || (!due && resting_.shape != Shape::unknown)) return;
  const auto found = resting_shape(history_, past_.started, latest_.time, thresholds);
  if (found.shape != Shape::unknown) resting_ = found;
  if (found.shape == Shape::steady && recent().floor < past_.usual_level) resting_.shape = Shape::cyclic;
}

void LeakTracker::publish(Time now, const LeakThresholds& thresholds) {
  DetectorVerdict next{.state = resting_.shape == Shape::unknown ? State::learning : State::stable,
                       .restarts = restarts_,
                       .burst_kills = are_predecessors_in_doubt_ ? 0 : bursts_.kills(now)};
  const bool as_expected = latest_.value < thresholds.expected_level;
  if (as_expected) next.expected_size = thresholds.expected_level;

  if (episode_ && !as_expected) {
    episode_->describe(next, latest_.time, latest_.value, undone_at_ ? std::nullopt : latest_.room);
    if (undone_at_) next.growth->paused = true;
    if (next.state == State::leaking) are_predecessors_in_doubt_ = false;
  } else if (earlier_ && earlier_->is_fixed()) {
    next.state = State::stable;
    next.shape = Shape::fixed;
  } else {
    next.shape = resting_.shape;
  }
  if (earlier_ && (earlier_->is_fixed() || earlier_->ended_by(past_.started) || phase_ == Phase::starting)) {
    next.earlier_leak_per_second = earlier_->rate();
    if (earlier_->meanwhile() > std::max(next.state, State::stable) && !as_expected && !are_predecessors_in_doubt_) {
      next.state = earlier_->meanwhile();
      if (!episode_) next.shape = earlier_->shape();
    }
  }
  if (const auto kills = crash_loop_.kills(now);
      kills >= std::max(thresholds.crash_loop_kills, 1U) && !are_predecessors_in_doubt_) {
    next.state = State::leaking;
    next.shape = Shape::crash_loop;
    next.recent_kills = kills;
  }
  if (next.state == State::stable && next.shape == resting_.shape) {
    next.plateau_rise = resting_.plateau_rise;
    next.drift_per_second = resting_.drift;
  }
  next.since = next.state == verdict_.state ? verdict_.since : now;
  verdict_ = next;
}

}  // namespace memscout::analysis
