// The part of LeakTracker that deals with falls, kills and the end of an instance.

#include <algorithm>
#include <utility>

#include "agent/analysis/leak/leak_tracker.h"

namespace memscout::analysis {

history::Bucket LeakTracker::recent() const {
  const auto instance = history_.between(past_.started);
  return history::merged(instance.last(std::min(instance.size(), rule::kRecentBuckets))).value_or(history::Bucket{});
}

bool LeakTracker::has_fallen(const LeakReading& reading) const {
  return reading.value < rule::kSuddenFall * latest_.value && reading.value < rule::kSuddenFall * recent().floor;
}

bool LeakTracker::fell_from_limit(const LeakReading& reading) const {
  if (!latest_.room || reading.value >= rule::kFallOfKill * latest_.value) return false;
  const auto buckets = history_.buckets();
  const double last_gain = buckets.size() > 1 ? std::max(0.0, latest_.value - buckets[buckets.size() - 2].floor) : 0;
  const double limit = static_cast<double>(latest_.room->limit);
  const double unseen = std::min(last_gain, rule::kMostUnseenGrowth * limit);
  return static_cast<double>(latest_.room->left) <= rule::kNearLimit * limit + unseen;
}

/// Whether a kill now would be the end of a climb, and not of a burst from a level floor.
bool LeakTracker::has_climbed() const {
  if (phase_ == Phase::starting) return true;
  const double left = latest_.room ? static_cast<double>(latest_.room->left) : 0;
  if (episode_ && (episode_->state() == State::leaking || left < episode_->gained())) return true;
  const Time last_kill = std::max(crash_loop_.last_kill(), bursts_.last_kill());
  const auto life = history_.between(std::max(past_.started, last_kill));
  // An instance that is killed before it can be seen went from nothing to its limit. One that lives on lost a child.
  return climbs_to(life, latest_.value + left).value_or(last_kill <= past_.started);
}

void LeakTracker::add_kill(Time now, const LeakThresholds& thresholds) {
  are_predecessors_in_doubt_ = false;
  if (!is_excused_) (has_climbed() ? crash_loop_ : bursts_).add_kill(now);
  publish(now, thresholds);
}

void LeakTracker::add_death(Time now, const LeakThresholds& thresholds) {
  if (episode_ && !is_excused_) {
    crash_loop_.add_kill(now);
    are_predecessors_in_doubt_ = false;
  }
  publish(now, thresholds);
}

bool LeakTracker::lose_processes(Time now, const ProcessLoss& loss, const LeakThresholds& thresholds) {
  const bool died_of_it = loss.was_killed && crash_loop_.last_kill() >= now - rule::kLongestExit;
  const bool took_growth = episode_ && loss.gained >= rule::kLostWithProcess * episode_->gained();
  if (phase_ == Phase::starting || (!died_of_it && !took_growth)) return false;
  // A pool that replaces its workers when they have grown, and does so again, has them under control.
  const bool came_back = earlier_ && earlier_->ended_by(past_.started) && !earlier_->is_fixed();
  if (!loss.failed && loss.were_workers && (came_back || episode_->state() < State::leaking)) {
    past_.usual_level = history::merged(history_.between(episode_->onset())).value_or(recent()).peak;
    episode_.reset();
    earlier_.reset();
    undone_at_.reset();
    resting_ = {.shape = Shape::sawtooth};
    return false;
  }
  if (loss.failed && !died_of_it) add_death(now, thresholds);
  end_instance(now, true, thresholds);
  if (loss.were_workers || !loss.held_most) --restarts_;  // the target itself goes on
  publish(now, thresholds);
  return true;
}

void LeakTracker::take_fall_from_limit(const LeakReading& low, const LeakThresholds& thresholds) {
  // A burst that comes back to its floor may have ended by itself.
  if (low.infer_kills && (has_climbed() || has_fallen(low))) add_kill(low.time, thresholds);
  if (bursts_.last_kill() >= latest_.time) return;
  if (crash_loop_.last_kill() >= latest_.time || has_climbed()) end_instance(low.time, false, thresholds);
}

bool LeakTracker::is_restart(const LeakReading& low) const {
  if (episode_ && episode_->is_undone_by(low.time, low.value) &&
      low.time - episode_->onset() >= rule::kLongerThanCollection) {
    return true;
  }
  auto before = recent();
  if (!episode_ || episode_->state() < State::leaking) {
    const auto lately = history::merged(history_.between(std::max(past_.started, low.time - rule::kSettledLevel)));
    before.floor = std::min(before.floor, lately.value_or(before).floor);
  }
  const bool above_noise = before.floor - low.value > (before.peak - before.floor) / 2;
  return low.value < rule::kDeeperThanCollection * before.floor && above_noise;
}

/// A collection, the end of a job, or the first part of an exit. Only an alarm waits to see which.
void LeakTracker::take_fall_within_instance(const LeakReading& low) {
  if (!episode_ || undone_at_ || !episode_->is_undone_by(low.time, low.value)) return;
  if (episode_->state() == State::leaking) {
    undone_at_ = low.time;
  } else {
    episode_.reset();
    resting_ = {.shape = Shape::sawtooth};
  }
}

void LeakTracker::follow_fallen_leak(const LeakReading& reading) {
  if (!episode_ || !episode_->is_undone_by(reading.time, reading.value)) {
    undone_at_.reset();
  } else if (reading.time - *undone_at_ > rule::kLongestExit) {
    // Someone may have emptied a leaking cache, so the next climb is judged afresh. Climbs that keep ending so are a
    // job.
    if (!std::exchange(leak_has_ended_, true)) past_.relevant_since = *undone_at_;
    undone_at_.reset();
    episode_.reset();
    resting_ = {.shape = Shape::sawtooth};
  }
}

void LeakTracker::take_fall(const LeakReading& low, const LeakThresholds& thresholds) {
  if (low.restarts_known) {
    take_fall_within_instance(low);
  } else if (is_restart(low)) {
    // The next such climb is not suspected anew.
    const bool may_be_tooth = episode_ && verdict_.state == State::suspect && !earlier_ &&
                              crash_loop_.kills(low.time) == 0 &&
                              low.time - past_.started < rule::kBriefClimb * thresholds.warm_up;
    end_instance(low.time, false, thresholds);
    if (may_be_tooth) {
      past_.usual_level = latest_.value;
      resting_ = {.shape = Shape::sawtooth};
    }
  } else if (episode_ && episode_->is_undone_by(low.time, low.value)) {
    // Taken for a collection. If the series now stays level, it was a fix after all.
    if (episode_->state() == State::leaking) earlier_.emplace(*episode_, low.time, EarlierLeak::Stage::watched);
    episode_.reset();
    resting_ = {.shape = Shape::sawtooth};
  }
  record(low, thresholds);
}

/// Where this instance came to rest, if it did. The next may go there without alarm: it is the same cache filling.
std::optional<double> LeakTracker::resting_level(const LeakThresholds& thresholds) const {
  const Seconds age = latest_.time - past_.started;
  if (episode_ || age < thresholds.warm_up) return {};
  const auto trend = fit_floor_trend(history_, latest_.time - rule::kRestingAge * age, latest_.time);
  if (!trend) return {};
  const double gained = trend->level - history::merged(history_.between(past_.started))->floor;
  if (trend->rise() >= rule::kRestingRise * gained) return {};
  return trend->level;
}

void LeakTracker::end_instance(Time now, bool certain, const LeakThresholds& thresholds) {
  if (phase_ == Phase::starting) return;
  const bool killed = crash_loop_.kills(now) > 0;
  const bool leaked = episode_ && !is_excused_ && (episode_->state() == State::leaking || killed);
  if (leaked) {
    const bool came_back = earlier_ && earlier_->ended_by(past_.started) && !earlier_->is_fixed();
    const bool keep_alarm = verdict_.state == State::leaking && (came_back || killed);
    earlier_.emplace(*episode_, now, keep_alarm ? EarlierLeak::Stage::presumed : EarlierLeak::Stage::suspected);
    past_.usual_level = 0;
  } else if (earlier_ && earlier_->ended_by(past_.started)) {
    earlier_->see_restart();
  } else {
    earlier_.reset();
  }
  if (!killed) past_.usual_level = resting_level(thresholds).value_or(past_.usual_level);

  // Ramps that keep ending in a fall, with rests between them, are a batch job: from then on they are no news.
  if (certain || (leaked && !leak_has_ended_)) past_.relevant_since = now;
  leak_has_ended_ = leak_has_ended_ || leaked;
  past_.cleared_level = 0;
  episode_.reset();
  paused_since_.reset();
  undone_at_.reset();
  // A fall alone may be anything, so it does not take back what has been learnt.
  if (certain || leaked) resting_ = {};
  phase_ = Phase::starting;
  ++restarts_;
}

void LeakTracker::restart(Time now, const LeakThresholds& thresholds) {
  end_instance(now, true, thresholds);
  publish(now, thresholds);
}

void LeakTracker::succeed(LeakTracker predecessor, const LeakThresholds& thresholds) {
  const bool has_readings = phase_ != Phase::starting;
  predecessor.end_instance(has_readings ? past_.started : predecessor.latest_.time, true, thresholds);
  history_.prepend(predecessor.history_);
  restarts_ += predecessor.restarts_;
  past_.usual_level = predecessor.past_.usual_level;
  if (!earlier_) earlier_ = predecessor.earlier_;
  if (!has_readings) return;
  if (earlier_) watch_earlier_leak(thresholds);
  publish(latest_.time, thresholds);
}

void LeakTracker::watch_earlier_leak(const LeakThresholds& thresholds) {
  const auto series = view(thresholds);
  if (episode_ && episode_->state() == State::leaking) {
    earlier_->see_leak(episode_->trend().rate);
  } else if (earlier_->has_expired(series)) {
    earlier_.reset();
  } else if (!earlier_->is_fixed() && earlier_->is_disproved(series, recent().floor)) {
    earlier_->mark_fixed();
    episode_.reset();
    crash_loop_.clear();
  }
}

}  // namespace memscout::analysis
