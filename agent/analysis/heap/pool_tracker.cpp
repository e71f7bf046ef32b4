#include <algorithm>

#include "agent/analysis/heap/heap_tracker.h"

namespace memscout::analysis {
namespace {

constexpr double kMostGuessedOfARise = 0.25;
constexpr double kRefutedShareOfLevel = 0.15;  // well beyond the error of a check

}  // namespace

void ShownState::show(State next, Time now, DetectorVerdict& verdict) {
  if (next != state) since = next == verdict.state && state == State::learning ? verdict.since : now;
  verdict.state = state = next;
  verdict.since = since;
}

bool PoolTracker::refutes_guess(const HeapPool& pool, const LeakThresholds& thresholds) const {
  const auto known = static_cast<double>(std::max(pool_.checked, pool.level));
  return highest_guess_ - known > std::max(thresholds.least_growth / 2, kRefutedShareOfLevel * highest_guess_);
}

void PoolTracker::observe(Time now, Bound bound, const HeapPool& pool, LeakTracker& curve,
                          const LeakThresholds& thresholds) {
  if (pool.checks != pool_.checks) {
    // A curve that was mostly garbage would hide a real leak until that had climbed as high.
    if (pool.checks > pool_.checks && !confirmed_ && refutes_guess(pool, thresholds)) curve = LeakTracker();
    highest_guess_ = 0;
  }
  auto value = static_cast<double>(pool.level);
  highest_guess_ = std::max(highest_guess_, value);
  if (const auto& growth = curve.verdict().growth; growth && pool.at_most && value_ > 0) {
    // Nothing counts the survivors now, so growth is taken to go on for as long as what is in use allows.
    const double going_on = value_ + growth->per_second * (now - read_).count();
    value = std::max(value, std::min(going_on, static_cast<double>(*pool.at_most)));
  }
  curve.observe({.time = now, .value = value, .room = pool.room_above(static_cast<Bytes>(value), bound)}, thresholds);
  pool_ = pool;
  read_ = now;
  value_ = value;
}

DetectorVerdict PoolTracker::verdict(Time now, const LeakTracker& curve) {
  auto verdict = curve.verdict();
  const auto& growth = verdict.growth;
  const auto guessed = static_cast<double>(minus_or_zero(pool_.level, pool_.checked));
  const bool is_checked =
      growth && pool_.checks > 0 && guessed <= kMostGuessedOfARise * growth->per_second * growth->observed.count();
  if (verdict.state < State::suspect) confirmed_ = false;
  if (verdict.state == State::leaking && (is_checked || verdict.shape == Shape::crash_loop)) confirmed_ = true;
  verdict.heap = {.level = static_cast<Bytes>(value_),
                  .limit = pool_.limit,
                  .may_be_garbage = growth && !is_checked && !confirmed_};
  shown_.show(confirmed_ ? verdict.state : std::min(verdict.state, State::suspect), now, verdict);
  return verdict;
}

}  // namespace memscout::analysis
