#include "agent/analysis/leak/series_shapes.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace memscout::analysis {
namespace {

using namespace std::chrono_literals;
using history::Bucket;
using history::History;

/// A swing of less than this part of the level is noise, and gives a series no shape.
constexpr double kNotableSwing = 0.15;

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Steps are jumps of the level that the series never again fell below.
std::optional<Steps> steps_in(std::span<const Bucket> buckets, double rate) {
  constexpr std::size_t kFewestSteps = 5;
  if (buckets.size() < 3 * kFewestSteps) return {};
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
    const bool step = jump > largest / 5;
    if (step && !climbing) steps.push_back(buckets[i].begin);
    if (step) stepped += jump;
    if (!step) overhangs.push_back(buckets[i - 1].peak - kept[i - 1]);
    climbing = step;
  }
  if (steps.size() < kFewestSteps || stepped < 0.8 * (kept.back() - kept.front())) return {};

  const Seconds period = (steps.back() - steps.front()) / (steps.size() - 1);
  const auto irregular = [&](Time a, Time b) { return std::chrono::abs(b - a - period) > period / 4; };
  const double size = rate * period.count();
  if (std::ranges::adjacent_find(steps, irregular) != steps.end()) return {};
  if (overhangs.size() < 5 * steps.size() / 2 || median_of(overhangs) > size / 3) return {};
  return Steps{period, size};
}

std::vector<Bucket> equal_parts(const History& history, Time begin, Time end) {
  constexpr int kParts = 12;
  std::vector<Bucket> parts;
  const Seconds width = (end - begin) / kParts;
  for (int i = 0; i < kParts; ++i) {
    const auto part =
        history::merged(history.between(begin + width * i, i + 1 < kParts ? begin + width * (i + 1) : Time::max()));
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

}  // namespace

std::optional<Steps> find_steps(const History& history, const FloorTrend& trend) {
  // Only a window of some four to ten periods is seen in enough detail, so each length is tried.
  for (Seconds length = trend.length(); length >= 2min; length /= 1.5) {
    if (const auto steps = steps_in(history.between(trend.end - length), trend.rate)) return steps;
  }
  return {};
}

bool has_teeth(const FloorTrend& trend, bool had_teeth) {
  const double notable = kNotableSwing * std::midpoint(trend.base, trend.level);
  return trend.band - trend.scatter > (had_teeth ? notable / 2 : notable);
}

RestingShape resting_shape(const History& history, Time started, Time now, const LeakThresholds& thresholds) {
  const auto parts = equal_parts(history, std::max<Time>(started, now - 72h), now);
  if (parts.size() < 3) return {};
  const double notable = std::max(thresholds.least_growth, kNotableSwing * parts.back().floor);

  std::vector<double> teeth;
  double highest = 0;
  double fall = 0;
  for (const auto& part : parts) {
    teeth.push_back(part.peak - part.floor);
    fall = std::max(fall, highest - part.floor);
    highest = std::max<double>(highest, part.peak);
  }
  const double tooth = median_of(teeth);
  const double rise = lasting_rise(parts);
  if (rise >= std::max(notable, fall)) {
    const auto late = std::span(parts).last(parts.size() / 3);
    const double late_rise = late.back().floor - late.front().floor;
    const bool still_growing = late_rise > rise / 50;
    const bool grew_from_start = now - started < 72h && parts[1].floor - parts[0].floor > rise / 5;
    if (grew_from_start && (still_growing || now - started < 2 * thresholds.warm_up)) return {Shape::warm_up};
    if (late_rise > rise / 6 && late_rise < rise / 2) return {Shape::steady};
    return {Shape::plateau, rise};
  }
  if (fall < notable) return {Shape::flat};
  // Teeth come back to the same troughs within each part or two; in a slower cycle the floors themselves swing.
  const auto floors = std::ranges::minmax(parts, {}, &Bucket::floor);
  return {tooth >= notable && tooth > floors.max.floor - floors.min.floor ? Shape::sawtooth : Shape::cyclic};
}

}  // namespace memscout::analysis
