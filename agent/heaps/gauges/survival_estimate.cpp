#include "agent/heaps/gauges/survival_estimate.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace memscout::heaps {
namespace {

/// A collection leaves garbage in regions that are mostly alive, and a search misses what only native code holds. Up to
/// this ratio between the two the search is believed, and beyond it the collection.
constexpr double kMostLeftByCollection = 1.5;

bool is_explained_by_garbage(Bytes collected, Bytes searched) {
  return static_cast<double>(collected) <= kMostLeftByCollection * static_cast<double>(searched);
}

/// A search is right to about 5%.
bool is_much_more(Bytes amount, Bytes level) {
  constexpr Bytes kLevelsPerError = 20;
  return minus_or_zero(amount, level) > std::max(kMiB, level / kLevelsPerError);
}

}  // namespace

void SurvivalEstimate::follow(const runtimes::PoolReading& reading) {
  if (checks_ == 0 && reading_.used == 0) checked_ = reading_.used = reading.used;
  came_in_ += minus_or_zero(reading.used, reading_.used);
  reading_ = reading;
  ++readings_;
  if (!reading.survived) return;
  collected_ = *reading.survived;
  // A collection from before the first reading is of unknown age. What a program has loaded since would be missing
  // from the level, and would pass for growth at the next collection.
  if (readings_ == 1 && is_much_more(reading.used - std::min(reading.unjudged, reading.used), collected_)) return;
  alive_ = {static_cast<double>(collected_), readings_};
  if (reading.unjudged > came_in_) return;  // a search has been made since
  // While searches keep up, a collection that agrees with them only shows how much garbage it leaves.
  constexpr double kOverdue = 2;
  const auto limit = reading.limit.value_or(0);
  if (!reading.is_exact && was_searched_ && doubt() < kOverdue && collected_ >= level() &&
      is_explained_by_garbage(collected_, level())) {
    if (limit > collected_)
      garbage_per_room_ = static_cast<double>(collected_ - level()) / static_cast<double>(limit - collected_);
    return;
  }
  // A collector leaves less garbage as its room runs out.
  const auto room = static_cast<double>(minus_or_zero(limit, collected_));
  const auto garbage = garbage_per_room_ ? static_cast<Bytes>(*garbage_per_room_ * room) : reading.leftover;
  came_in_ -= reading.unjudged;
  check(std::max(minus_or_zero(collected_, garbage), std::min(checked_, collected_)));
  came_in_ = reading.unjudged;
  was_searched_ = false;
}

void SurvivalEstimate::take_search(Bytes reachable) {
  if (checks_ == 0) came_in_ = 0;  // nothing says how much of the first reading was alive
  was_searched_ = is_explained_by_garbage(collected_, reachable);
  if (!was_searched_) garbage_per_room_.reset();
  check(std::min(was_searched_ ? reachable : collected_, reading_.used));
}

bool SurvivalEstimate::take_gain(double gained) {
  constexpr double kLeastGain = 128 * kKiB;  // requests in flight come and go by this much
  // A walk finds only some of what is held, so its gain is a lower bound. It stands for the whole if the rest could be
  // the tables that growing collections have cast off, which together are about as large as those in use.
  constexpr double kLeastGainShare = 0.5;
  const auto used = static_cast<double>(reading_.used);
  if (!alive_) alive_ = {used, readings_};
  if (!gained_) {
    gained_ = {gained, readings_};
    used_at_gain_ = reading_.used;
  }
  const double gain = gained - gained_->bytes;
  if (!(std::abs(gain) >= kLeastGain) || readings_ == gained_->reading) return false;

  const double per_reading = gain / (readings_ - gained_->reading);
  alive_ = {std::clamp(alive_->bytes + per_reading * (readings_ - alive_->reading), 0.0, used), readings_};
  gained_ = {gained, readings_};
  const auto came_in = minus_or_zero(reading_.used, std::exchange(used_at_gain_, reading_.used));
  if (gain < kLeastGainShare * static_cast<double>(came_in)) return false;
  take_search(static_cast<Bytes>(alive_->bytes));
  return true;
}

void SurvivalEstimate::check(Bytes survived) {
  constexpr double kWeightOfThePast = 0.5;
  recently_came_in_ = kWeightOfThePast * recently_came_in_ + static_cast<double>(came_in_);
  recently_survived_ = kWeightOfThePast * recently_survived_ +
                       static_cast<double>(std::min(minus_or_zero(survived, checked_), came_in_));
  ++checks_;
  checked_ = survived;
  came_in_ = 0;
}

double SurvivalEstimate::surviving_share() const {
  constexpr double kPresumed = kMiB;  // until more than this has been seen to die, it all survives
  return (recently_survived_ + kPresumed) / (recently_came_in_ + kPresumed);
}

Bytes SurvivalEstimate::level() const {
  if (checks_ == 0) return reading_.used;
  return std::min(reading_.used, checked_ + static_cast<Bytes>(surviving_share() * static_cast<double>(came_in_)));
}

double SurvivalEstimate::doubt() const {
  constexpr double kLeastShare = 0.1;  // even where all has been garbage so far, a leak may have begun
  constexpr Bytes kLevelsPerSearch = 10;
  if (checks_ == 0) return static_cast<double>(reading_.used) / kMiB;
  const double guessed = std::max(surviving_share(), kLeastShare) * static_cast<double>(came_in_);
  return guessed / static_cast<double>(std::max(kMiB, checked_ / kLevelsPerSearch));
}

bool SurvivalEstimate::welcomes_search() const {
  return !reading_.at_most && is_much_more(checked_ + came_in_, checked_);
}

HeapPool SurvivalEstimate::pool() const {
  return {.level = level(),
          .checked = checks_ > 0 ? checked_ : 0,
          .checks = checks_,
          .limit = reading_.limit,
          .reserved = reading_.reserved,
          .at_most = reading_.at_most,
          .used = reading_.used,
          .is_soft = reading_.is_soft};
}

}  // namespace memscout::heaps
