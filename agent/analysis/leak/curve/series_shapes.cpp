#include "agent/analysis/leak/curve/series_shapes.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "agent/analysis/leak/curve/precedents.h"
#include "agent/analysis/leak/curve/stalls.h"

namespace memscout::analysis {
namespace {

using history::Bucket;
using history::History;

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Steps are jumps of the level that the series never again fell below.
std::optional<Steps> steps_in(std::span<const Bucket> buckets, double rate) {
  if (buckets.size() < 3 * rule::kFewestSteps) return {};
  std::vector<double> kept(buckets.size(), buckets.back().floor);
  for (auto i = kept.size() - 1; i-- > 0;) kept[i] = std::min<double>(kept[i + 1], buckets[i].floor);
  double largest = 0;
  for (std::size_t i = 1; i < kept.size(); ++i) largest = std::max(largest, kept[i] - kept[i - 1]);

  std::vector<Time> steps;
  std::vector<double> overhangs;  // of the peaks between steps
  double stepped = 0;
  bool climbing = false;
  for (std::size_t i = 1; i < kept.size(); ++i) {
    const double jump = kept[i] - kept[i - 1];
    const bool step = jump > rule::kSmallestStep * largest;
    if (step && !climbing) steps.push_back(buckets[i].begin);
    if (step) stepped += jump;
    if (!step) overhangs.push_back(buckets[i - 1].peak - kept[i - 1]);
    climbing = step;
  }
  if (steps.size() < rule::kFewestSteps || stepped < rule::kRiseInSteps * (kept.back() - kept.front())) return {};

  const Seconds period = (steps.back() - steps.front()) / (steps.size() - 1);
  const auto irregular = [&](Time a, Time b) { return std::chrono::abs(b - a - period) > rule::kEvenSteps * period; };
  const double size = rate * period.count();
  if (std::ranges::adjacent_find(steps, irregular) != steps.end()) return {};
  if (buckets.back().begin - steps.back() > (1 + rule::kEvenSteps) * period) return {};
  if (static_cast<double>(overhangs.size()) < rule::kBucketsInTread * static_cast<double>(steps.size())) return {};
  if (median_of(overhangs) > rule::kFlatTread * size) return {};
  return Steps{period, size};
}

std::vector<Bucket> equal_parts(const History& history, Time begin, Time end) {
  std::vector<Bucket> parts;
  const Seconds width = (end - begin) / rule::kShapeParts;
  for (int i = 0; i < rule::kShapeParts; ++i) {
    const auto part = history::merged(
        history.between(begin + width * i, i + 1 < rule::kShapeParts ? begin + width * (i + 1) : Time::max()));
    if (part) parts.push_back(*part);
  }
  return parts;
}

/// How far the floor stands above an earlier one that it has not come half-way back to since.
double lasting_rise(std::span<const Bucket> parts) {
  const double base = history::merged(parts)->floor;
  const double rise = parts.back().floor - base;
  const auto low = [&](const Bucket& part) { return part.floor < base + rise / 2; };
  return std::ranges::is_partitioned(parts, low) ? rise : 0;
}

struct Swings {
  double tooth = 0;       ///< The usual height of a part.
  double fall = 0;        ///< The largest, from a peak to a later floor.
  double floor_fall = 0;  ///< The largest, from one floor to the next.
};

Swings swings_of(std::span<const Bucket> parts) {
  Swings swings;
  std::vector<double> teeth;
  double highest = 0;
  double last_floor = 0;
  for (const auto& part : parts) {
    teeth.push_back(part.peak - part.floor);
    swings.fall = std::max(swings.fall, highest - part.floor);
    swings.floor_fall = std::max(swings.floor_fall, last_floor - part.floor);
    highest = std::max<double>(highest, part.peak);
    last_floor = part.floor;
  }
  swings.tooth = median_of(teeth);
  return swings;
}

/// The rate of a window that would be a leak if only it rose further.
std::optional<double> even_rise(const History& history, Time begin, Time end, double least_rise) {
  const auto trend = fit_rising_trend(history, begin, end, least_rise);
  if (!trend || trend->slowing || has_stalled(history, end, patience_for(*trend), trend->rate)) return {};
  const bool on_a_line =
      trend->length() >= rule::kManyTeeth && trend->sure_rise >= rule::kTimesScatterOverDays * trend->scatter;
  if (trend->sure_rise < rule::kTimesNoise * trend->band && !on_a_line) return {};
  return trend->rate;
}

}  // namespace

std::optional<Steps> find_steps(const History& history, const FloorTrend& trend) {
  // Only a window of some four to ten periods is seen in enough detail, so each length is tried.
  for (Seconds length = trend.length(); length >= rule::kShortestStairs; length /= rule::kLengthStep) {
    if (const auto steps = steps_in(history.between(trend.end - length), trend.rate)) return steps;
  }
  return {};
}

bool has_teeth(const FloorTrend& trend, bool had_teeth) {
  const double notable = rule::kNotableSwing * std::midpoint(trend.base, trend.level);
  return trend.band - trend.scatter > (had_teeth ? notable / 2 : notable);
}

RestingShape resting_shape(const History& history, Time started, Time now, const LeakThresholds& thresholds) {
  const Time begin = std::max<Time>(started, now - rule::kShapeSpan);
  const auto parts = equal_parts(history, begin, now);
  if (parts.size() < 3) return {};
  const double level = parts.back().floor;
  const double notable_swing = std::max(thresholds.least_growth, rule::kNotableSwing * level);
  const double notable_rise = std::max(rule::kNotablePartOfLeast * thresholds.least_growth, rule::kNotableRise * level);
  const auto swings = swings_of(parts);
  const double rise = lasting_rise(parts);

  if (swings.fall >= notable_swing && rise < swings.fall) {
    // Teeth come back to the same troughs within each part or two; in a slower cycle the floors themselves swing.
    const auto floors = std::ranges::minmax(parts, {}, &Bucket::floor);
    const bool teeth = swings.tooth >= notable_swing && swings.tooth > floors.max.floor - floors.min.floor;
    if (!teeth) return {.shape = Shape::cyclic};
    return {.shape = Shape::sawtooth, .drift = even_rise(history, begin, now, notable_rise)};
  }
  for (Seconds length = now - begin; length >= rule::kShortestSuspicion; length /= rule::kLengthStep) {
    const auto drift = even_rise(history, now - length, now, notable_rise);
    // The rise of one tooth, up to where earlier ones have been, is no drift.
    const double latest = history.buckets().back().floor;
    if (drift && !was_held(history.between(begin, now - length), latest - rule::kNewPart * *drift * length.count(),
                           length / rule::kTrendParts))
      return {.shape = Shape::steady, .drift = drift};
  }
  if (rise < std::max(notable_rise, rule::kTimesNoise * swings.floor_fall)) return {.shape = Shape::flat};

  const auto gain_in_last = [&](std::size_t count) { return level - std::span(parts).last(count + 1).front().floor; };
  const bool from_start = begin == started && parts[1].floor - parts[0].floor > rule::kEarlyRise * rise;
  const double last_sixth = gain_in_last(std::max<std::size_t>(parts.size() / 6, 1));
  const bool growing = last_sixth > std::max(rule::kWarmedUp * rise, swings.floor_fall);
  if (growing && from_start) return {.shape = Shape::warm_up};
  const double last_third = gain_in_last(parts.size() / 3);
  if (growing && last_third > rule::kLateRise * rise && last_third < rise / 2) {
    return {.shape = Shape::steady, .drift = rise / (parts.back().begin - begin).count()};
  }
  if (!growing && rise < std::max(thresholds.least_growth, rule::kNotableStep * level)) return {.shape = Shape::flat};
  // Growth in steps stands still most of the time.
  const auto lately = history::merged(history.between(now - rule::kShortestEnd));
  const double late_gain = lately ? history.buckets().back().floor - lately->floor : 0;
  if (late_gain > std::max({rule::kRestingRise * rise, swings.floor_fall, swings.tooth}))
    return {.shape = Shape::steady, .drift = late_gain / rule::kShortestEnd.count()};
  return {.shape = Shape::plateau, .plateau_rise = rise};
}

}  // namespace memscout::analysis
