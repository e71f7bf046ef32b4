#include <algorithm>

#include "agent/analysis/heap/heap_tracker.h"

namespace memscout::analysis {
namespace {

constexpr double kMostGuessedOfARise = 0.25;
constexpr double kRefutedShareOfLevel = 0.08;  // beyond the error of a check

double rate_so_far(const LeakTracker& curve, double value, Time now) {
  if (const auto& growth = curve.verdict().growth) return growth->per_second;
  const auto life = curve.history().between(curve.started(), now);
  return life.empty() ? 0 : std::max(0.0, value - life.front().floor) / (now - life.front().begin).count();
}

}  // namespace

void ShownState::show(State next, Time now, DetectorVerdict& verdict) {
  if (next != state) since = next == verdict.state && state == State::learning ? verdict.since : now;
  verdict.state = state = next;
  verdict.since = since;
}

bool PoolTracker::refutes_guess(const HeapPool& pool) const {
  const auto known = static_cast<double>(std::max(pool_.checked, pool.level));
  return highest_guess_ - known > std::max<double>(kMiB, kRefutedShareOfLevel * highest_guess_);
}

LeakTracker PoolTracker::without_garbage(const LeakTracker& curve, double alive,
                                         const LeakThresholds& thresholds) const {
  LeakTracker corrected;
  std::optional<double> base;
  double guess = 0;
  for (const auto& bucket : curve.history().between(curve.started())) {
    double value = bucket.floor;
    if (bucket.begin >= checked_at_) {
      if (!base) base = std::min(value, alive);
      guess = std::max(guess, value);
      value = std::min(alive, *base + (guess - *base) * (alive - *base) / (highest_guess_ - *base));
    }
    corrected.observe({.time = bucket.begin, .value = value}, thresholds);
  }
  return corrected;
}

void PoolTracker::observe(Time now, Bound bound, const HeapPool& pool, LeakTracker& curve,
                          const LeakThresholds& thresholds) {
  auto value = static_cast<double>(pool.level);
  if (pool.checks != pool_.checks) {
    // A curve that was partly garbage has the wrong slope, and would hide a leak until that had climbed as high.
    redrawn_ = pool.checks > pool_.checks && !confirmed_ && refutes_guess(pool);
    if (redrawn_) curve = without_garbage(curve, value, thresholds);
    highest_guess_ = 0;
    checked_at_ = now;
  }
  highest_guess_ = std::max(highest_guess_, value);
  if (pool.at_most && value_ > 0) {
    // Nothing counts the survivors now, so growth is taken to go on for as long as what is in use allows.
    const double going_on = value_ + rate_so_far(curve, value_, now) * (now - read_).count();
    value = std::max(value, std::min(going_on, static_cast<double>(*pool.at_most)));
  }
  curve.observe({.time = now, .value = value, .room = pool.room_above(static_cast<Bytes>(value), bound)}, thresholds);
  pool_ = pool;
  read_ = now;
  value_ = value;
}

DetectorVerdict PoolTracker::verdict(Time now, const LeakTracker& curve) {
  auto verdict = curve.verdict();
  verdict.steps.reset();  // they are only the young collections
  const auto& growth = verdict.growth;
  const auto guessed = static_cast<double>(minus_or_zero(pool_.level, pool_.checked));
  const bool is_checked = growth && pool_.checks > 0 && !redrawn_ &&
                          guessed <= kMostGuessedOfARise * growth->per_second * growth->observed.count();
  if (verdict.state < State::suspect) confirmed_ = false;
  if (verdict.state == State::leaking && (is_checked || verdict.shape == Shape::crash_loop)) confirmed_ = true;
  verdict.heap = {.level = static_cast<Bytes>(value_),
                  .limit = pool_.limit,
                  .may_be_garbage = growth && !is_checked && !confirmed_};
  shown_.show(confirmed_ ? verdict.state : std::min(verdict.state, State::suspect), now, verdict);
  return verdict;
}

}  // namespace memscout::analysis
