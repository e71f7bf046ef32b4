#include "agent/analysis/leak/leak_tracker.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace memscout::analysis {
namespace {

using namespace std::chrono_literals;

/// The shortest windows are judged once a tick, and each longer octave half as often as the one before.
constexpr Seconds kJudgingTick = 20s;
constexpr Seconds kLearningTime = 10min;

int octaves_due(Seconds age_before, Seconds age) {
  const auto ticks = [](Seconds time) {
    return static_cast<std::uint64_t>(std::clamp(time / kJudgingTick, 0.0, 1e18));
  };
  return std::min(static_cast<int>(std::bit_width(ticks(age_before) ^ ticks(age))), kWindowOctaves);
}

}  // namespace

void LeakTracker::observe(const LeakReading& reading, const LeakThresholds& thresholds) {
  if (!history_.buckets().empty() && reading.time <= (doubted_ ? doubted_->time : latest_.time)) return;
  // A fall well below the recent floor is a restart, a collection, or one bad sample. The next reading tells which.
  const auto fallen = [&] {
    constexpr double kSuddenFall = 0.8;
    return !starting_ && reading.value < kSuddenFall * latest_.value && reading.value < kSuddenFall * recent().floor;
  };
  if (const auto low = std::exchange(doubted_, {})) {
    if (fallen()) take_fall(*low, thresholds);
  } else if (looks_killed(reading)) {
    if (reading.infer_kills) add_kill(reading.time, thresholds);
    end_instance(reading.time, false, thresholds);
  } else if (fallen()) {
    doubted_ = reading;
    return;
  }
  record(reading, thresholds);
  publish(reading.time, thresholds);
}

void LeakTracker::record(const LeakReading& reading, const LeakThresholds& thresholds) {
  if (history_.buckets().empty()) {
    past_.relevant_since = reading.time;
    if (verdict_.state == State::learning) verdict_.since = reading.time;
  } else {
    // One long gap moves this little, yet it follows a lasting change within a few readings.
    const Seconds interval = reading.time - latest_.time;
    spacing_ = spacing_ > 0s ? spacing_ + (std::min(interval, 4 * spacing_) - spacing_) / 4 : interval;
  }
  if (std::exchange(starting_, false)) past_.started = reading.time;
  const int octaves = octaves_due(latest_.time - past_.started, reading.time - past_.started);
  history_.add(reading.time, reading.value);
  latest_ = reading;
  if (octaves > 0) judge(octaves, thresholds);
}

/// Whether work that needs doing about once an `interval`, and at most every few readings, falls on this tick.
bool LeakTracker::is_due(Seconds interval, int octaves) const {
  return octaves == kWindowOctaves || kJudgingTick * (1 << octaves) > std::max(interval, 2 * spacing_);
}

std::optional<LeakFinding> LeakTracker::search(int octaves, bool beyond_episode, const LeakThresholds& thresholds) {
  past_.earlier_rate.reset();
  if (earlier_ && earlier_->ended <= past_.started && !earlier_->fixed) past_.earlier_rate = earlier_->rate;
  SearchScope scope{.now = latest_.time, .octaves = octaves};
  if (beyond_episode) {
    scope.known_length = latest_.time - episode_->onset();
    scope.known_rate = episode_->trend().rate;
  }
  if (latest_.room) scope.room = static_cast<double>(latest_.room->left);
  return search_for_leak(history_, past_, thresholds, scope);
}

void LeakTracker::judge(int octaves, const LeakThresholds& thresholds) {
  const Time now = latest_.time;
  if (episode_) {
    follow_episode(octaves, thresholds);
  } else if (const auto finding = search(octaves, false, thresholds)) {
    // Growth that resumes within a day only paused, as a leak per request does at night: wait longer next time.
    const bool resumed = paused_since_ && finding->trend.begin - *paused_since_ < 24h;
    episode_.emplace(*finding, resumed ? std::min<Seconds>(now - *paused_since_, 36h) : 0s);
    episode_->measure(history_, now, spacing_);
  }
  if (earlier_) watch_earlier_leak(thresholds);

  const Seconds age = now - past_.started;
  const bool shapeless = resting_.shape == Shape::unknown;
  if (!episode_ && age >= kLearningTime &&
      (shapeless || is_due(std::min<Seconds>(age / 16, 128 * spacing_), octaves))) {
    const auto shape = resting_shape(history_, past_.started, now, thresholds);
    if (shape.shape != Shape::unknown) resting_ = shape;
    if (shape.shape == Shape::steady && recent().floor < past_.usual_level) resting_.shape = Shape::cyclic;
  }
}

void LeakTracker::follow_episode(int octaves, const LeakThresholds& thresholds) {
  const Time now = latest_.time;
  const Seconds length = now - episode_->pace_since();
  const bool leaking = episode_->state() == State::leaking;
  const bool due = is_due(std::min<Seconds>(length / 32, 256 * spacing_), octaves);
  const bool ended = due && episode_->has_ended(history_, now, spacing_);
  // Before an episode is closed, every longer window gets its say.
  const auto finding = search(ended ? kWindowOctaves : octaves, leaking || ended, thresholds);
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

void LeakTracker::publish(Time now, const LeakThresholds& thresholds) {
  DetectorVerdict next{.state = resting_.shape == Shape::unknown ? State::learning : State::stable,
                       .restarts = restarts_};
  if (episode_) {
    episode_->describe(next, latest_.time, latest_.value, latest_.room);
  } else if (earlier_ && earlier_->fixed) {
    next.state = State::stable;
    next.shape = Shape::fixed;
  } else {
    next.shape = resting_.shape;
    next.plateau_rise = resting_.plateau_rise;
  }
  if (earlier_ && (earlier_->fixed || earlier_->ended <= past_.started || starting_)) {
    next.earlier_leak_per_second = earlier_->rate;
    if (earlier_->meanwhile > std::max(next.state, State::stable)) {
      next.state = earlier_->meanwhile;
      next.plateau_rise.reset();
      if (!episode_) next.shape = earlier_->shape;
    }
  }
  if (const auto kills = crash_loop_.kills(now); kills >= std::max(thresholds.crash_loop_kills, 1U)) {
    next.state = State::leaking;
    next.shape = Shape::crash_loop;
    next.recent_kills = kills;
    next.plateau_rise.reset();
  }
  next.since = next.state == verdict_.state ? verdict_.since : now;
  verdict_ = next;
}

}  // namespace memscout::analysis
