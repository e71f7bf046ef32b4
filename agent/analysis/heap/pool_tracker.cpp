#include <algorithm>

#include "agent/analysis/accounts/floors.h"
#include "agent/analysis/heap/heap_tracker.h"

namespace memscout::analysis {
namespace {

constexpr double kMostGuessedOfARise = 0.25;
constexpr double kRefutedShareOfLevel = 0.08;  // beyond the error of a check
/// Garbage bends the curve by less than this factor. Beyond it, the leak has changed its pace since the checks.
constexpr double kMostBentByGarbage = 2;

bool is_all_but_full(const HeapPool& pool, double alive) {
  constexpr double kFull = 0.92;  // a collector does little but collect with less room than this leaves
  return pool.limit && alive >= kFull * static_cast<double>(minus_or_zero(*pool.limit, pool.reserved));
}

Time onset_of_curve(const LeakTracker& curve, Time now) {
  const auto& growth = curve.verdict().growth;
  return growth ? now - growth->observed : now;
}

}  // namespace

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
    corrected.observe({.time = bucket.begin, .value = value, .restarts_known = true}, thresholds);
  }
  return corrected;
}

std::optional<CheckedLevels::Line> PoolTracker::checked_line(const LeakTracker& curve) const {
  const auto& growth = curve.verdict().growth;
  const auto line = growth ? checks_.line(onset_of_curve(curve, read_), read_) : std::nullopt;
  if (!line) return std::nullopt;
  const auto [slower, faster] = std::minmax(line->per_second, growth->per_second);
  return faster <= kMostBentByGarbage * slower ? line : std::nullopt;
}

double PoolTracker::rate_so_far(const LeakTracker& curve) const {
  if (const auto line = checked_line(curve)) return line->per_second;
  if (const auto& growth = curve.verdict().growth) return growth->per_second;
  // What it gained as it started says nothing of what it gains now.
  const Seconds age = read_ - curve.started();
  return age < rule::kLearningTime ? 0 : std::max(0.0, floor_change(curve.history(), read_ - age / 2).per_second());
}

void PoolTracker::forecast_from(const CheckedLevels::Line& line, DetectorVerdict& verdict) const {
  auto& growth = *verdict.growth;
  const double correction = line.per_second / growth.per_second;
  for (auto* rate : {&growth.per_second, &growth.low_per_second, &growth.high_per_second}) *rate *= correction;
  if (!verdict.exhaustion) return;
  const auto alive = static_cast<Bytes>(std::max(line.level, 0.0));
  if (const auto room = pool_.room_above(alive, verdict.exhaustion->bound))
    verdict.exhaustion->left = Seconds{static_cast<double>(room->left) / line.per_second};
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
    if (pool.checks > 0 && !pool.at_most)
      checks_.add(now, static_cast<double>(pool.checked), onset_of_curve(curve, now));
  }
  highest_guess_ = std::max(highest_guess_, value);
  if (pool.at_most && value_ > 0) {
    // Nothing counts the survivors now, so growth is taken to go on for as long as what is in use allows.
    const double going_on = value_ + rate_so_far(curve) * (now - read_).count();
    value = std::max(value, std::min(going_on, static_cast<double>(*pool.at_most)));
  }
  curve.observe(
      {.time = now, .value = value, .room = pool.room_above(static_cast<Bytes>(value), bound), .restarts_known = true},
      thresholds);
  pool_ = pool;
  read_ = now;
  value_ = value;
}

DetectorVerdict PoolTracker::verdict(const LeakTracker& curve) {
  auto verdict = curve.verdict();
  verdict.steps.reset();  // they are only the young collections
  if (const auto line = checked_line(curve)) forecast_from(*line, verdict);
  const auto& growth = verdict.growth;
  const auto guessed = static_cast<double>(minus_or_zero(pool_.level, pool_.checked));
  const bool is_checked = growth && pool_.checks > 0 && !redrawn_ &&
                          guessed <= kMostGuessedOfARise * growth->per_second * growth->observed.count();
  // A leak that has filled its heap cannot grow, and the program may take long to die of it.
  if (confirmed_ && verdict.state != State::leaking && is_all_but_full(pool_, value_))
    verdict = {.state = State::leaking, .shape = Shape::plateau, .restarts = verdict.restarts};
  if (verdict.state < State::suspect) confirmed_ = false;
  if (verdict.state == State::leaking && (is_checked || verdict.shape == Shape::crash_loop)) confirmed_ = true;
  verdict.heap = {.level = static_cast<Bytes>(value_),
                  .limit = pool_.limit,
                  .may_be_garbage = growth && !is_checked && !confirmed_,
                  .limit_flag = std::string(pool_.limit_flag)};
  if (!confirmed_) verdict.state = std::min(verdict.state, State::suspect);
  return verdict;
}

}  // namespace memscout::analysis
