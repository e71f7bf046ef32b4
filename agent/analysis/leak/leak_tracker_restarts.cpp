// The part of LeakTracker that deals with the end of an instance, and with whether the next one is any better.

#include <algorithm>
#include <numeric>

#include "agent/analysis/leak/leak_tracker.h"

namespace memscout::analysis {

using namespace std::chrono_literals;

history::Bucket LeakTracker::recent() const {
  constexpr std::size_t kRecentBuckets = 8;
  const auto instance = history_.between(past_.started);
  return history::merged(instance.last(std::min(instance.size(), kRecentBuckets))).value_or(history::Bucket{});
}

bool LeakTracker::looks_killed(const LeakReading& reading) const {
  if (starting_ || !latest_.room || reading.value >= latest_.value / 2) return false;
  // The last sample before a kill falls short of the limit by up to one sample's growth.
  const auto buckets = history_.buckets();
  const double last_gain = buckets.size() > 1 ? std::max(0.0, latest_.value - buckets[buckets.size() - 2].floor) : 0;
  const double limit = static_cast<double>(latest_.room->limit);
  return static_cast<double>(latest_.room->left) <= 0.05 * limit + std::min(last_gain, limit / 4);
}

void LeakTracker::take_fall(const LeakReading& low, const LeakThresholds& thresholds) {
  // Collectors let a heap double at most before they run, and do not wait for a day.
  constexpr double kDeeperThanCollection = 0.4;
  const bool undone = episode_ && episode_->is_undone_by(low.value);
  auto before = recent();
  // A level that was only just reached, as by a batch job, is not one that a restart is needed to come down from.
  if (!episode_ || episode_->state() < State::leaking) {
    const auto lately = history::merged(history_.between(std::max<Time>(past_.started, low.time - 15min)));
    before.floor = std::min(before.floor, lately.value_or(before).floor);
  }
  const bool above_noise = before.floor - low.value > (before.peak - before.floor) / 2;
  if ((low.value < kDeeperThanCollection * before.floor && above_noise) ||
      (undone && low.time - episode_->onset() >= 20h)) {
    // Climbs of a few minutes that end short of any known limit may be teeth, so the next one is not suspected anew.
    const bool brief = episode_ && verdict_.state == State::suspect && !earlier_ && !was_killed(low.time) &&
                       low.time - past_.started < 2 * thresholds.warm_up;
    end_instance(low.time, false, thresholds);
    if (brief) {
      past_.usual_level = latest_.value;
      resting_ = {Shape::sawtooth};
    }
  } else if (undone) {
    // Taken for a collection. If the series now stays level, it was a fix after all.
    if (episode_->state() == State::leaking) remember_leak(low.time, State::stable);
    episode_.reset();
    resting_ = {Shape::sawtooth};
  }
  record(low, thresholds);
}

void LeakTracker::remember_leak(Time now, State meanwhile) {
  const auto& trend = episode_->trend();
  earlier_ = EarlierLeak{.rate = trend.rate,
                         .pause = std::min(trend.pause(), episode_->patience()),
                         .evidence = now - episode_->onset(),
                         .ended = now,
                         .shape = episode_->shape(),
                         .meanwhile = meanwhile};
}

void LeakTracker::end_instance(Time now, bool certain, const LeakThresholds& thresholds) {
  if (starting_) return;
  const bool leaked = episode_ && (episode_->state() == State::leaking || was_killed(now));
  if (leaked) {
    // A restart may be a fix, so the alarm is lifted; but not if a kill caused it, or the leak has come back before.
    const bool again = earlier_ && earlier_->ended <= past_.started && !earlier_->fixed;
    const bool keep_alarm = verdict_.state == State::leaking && (again || was_killed(now));
    remember_leak(now, keep_alarm ? State::leaking : State::suspect);
  } else if (earlier_ && earlier_->ended > past_.started) {
    earlier_.reset();
  } else if (earlier_ && earlier_->fixed) {
    earlier_->fixed = false;  // this may be a rollback
  }

  // Where an instance came to rest, the next may go without alarm: that is the same cache, filling again.
  if (leaked) past_.usual_level = 0;
  if (!episode_ && !was_killed(now) && latest_.time - past_.started >= thresholds.warm_up) {
    const Seconds late = (latest_.time - past_.started) / 3;
    const auto trend = fit_floor_trend(history_, latest_.time - late, latest_.time);
    const double gained = trend ? trend->level - history::merged(history_.between(past_.started))->floor : 0;
    if (trend && trend->rise() < gained / 10) past_.usual_level = trend->level;
  }
  // Ramps that keep ending in a fall, with rests between them, are a batch job: from then on they are no news.
  if (certain || (leaked && !leak_has_ended_)) past_.relevant_since = now;
  leak_has_ended_ = leak_has_ended_ || leaked;
  past_.cleared_level = 0;
  episode_.reset();
  paused_since_.reset();
  doubted_.reset();
  // A fall alone may be anything, so it does not take back what has been learnt.
  if (certain || leaked) resting_ = {};
  starting_ = true;
  ++restarts_;
}

void LeakTracker::restart(Time now, const LeakThresholds& thresholds) {
  end_instance(now, true, thresholds);
  publish(now, thresholds);
}

void LeakTracker::add_kill(Time now, const LeakThresholds& thresholds) {
  crash_loop_.add_kill(now);
  publish(now, thresholds);
}

void LeakTracker::succeed(LeakTracker predecessor, const LeakThresholds& thresholds) {
  predecessor.end_instance(starting_ ? predecessor.latest_.time : past_.started, true, thresholds);
  history_.prepend(predecessor.history_);
  restarts_ += predecessor.restarts_;
  past_.usual_level = predecessor.past_.usual_level;
  if (!earlier_) earlier_ = predecessor.earlier_;
  if (starting_) return;
  if (earlier_) watch_earlier_leak(thresholds);
  publish(latest_.time, thresholds);
}

void LeakTracker::watch_earlier_leak(const LeakThresholds& thresholds) {
  constexpr Seconds kShortestProof = 10min;
  constexpr Seconds kFixShownFor = 72h;  // over a weekend
  auto& earlier = *earlier_;
  const Time now = latest_.time;
  const Seconds age = now - std::max(past_.started, earlier.ended);
  if (episode_ && episode_->state() == State::leaking) {
    earlier.meanwhile = State::stable;
    earlier.fixed = earlier.fixed && episode_->trend().rate < earlier.rate / 4;
    return;
  }
  const bool restarted = earlier.ended <= past_.started;
  if (earlier.fixed ? age > kFixShownFor
                    : age > 2 * std::max(earlier.evidence, thresholds.warm_up) + 4 * earlier.pause) {
    earlier_.reset();
    return;
  }
  if (earlier.fixed) return;

  const double telling_rise = std::max(thresholds.least_growth, 2 * thresholds.least_ratio * recent().floor);
  // The window must be long enough for the old leak to have shown, through both its own pauses and today's noise.
  const Seconds length =
      std::max({kShortestProof, age / 2, 3 * earlier.pause, 16 * spacing_, Seconds{telling_rise / earlier.rate}});
  if (age < length || (!restarted && age < earlier.evidence / 4)) return;
  const auto trend = fit_floor_trend(history_, now - length, now);
  if (!trend || trend->band > earlier.rate * length.count()) return;
  if (std::max(trend->high, std::midpoint(trend->early_rate, trend->late_rate)) >= earlier.rate / 4) return;
  earlier.fixed = true;
  earlier.meanwhile = State::stable;
  episode_.reset();
  crash_loop_ = {};
}

}  // namespace memscout::analysis
