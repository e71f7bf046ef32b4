#include "agent/analysis/leak/curve/floor_trend.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace memscout::analysis {
namespace {

using history::Bucket;
using history::History;
using rule::kTrendParts;

/// The parts of a window that have samples.
struct WindowParts {
  std::array<Bucket, kTrendParts> items;
  std::size_t count = 0;
  Seconds width{};

  [[nodiscard]] double slope(std::size_t from, std::size_t to) const {
    return (double{items[to].floor} - items[from].floor) / (items[to].begin - items[from].begin).count();
  }
  [[nodiscard]] std::size_t quarter(std::size_t number) const { return (number * (count - 1) + 2) / 4; }
};

std::optional<WindowParts> cut_window(const History& history, Time begin, Time end) {
  WindowParts parts{.width = (end - begin) / kTrendParts};
  int next = 0;
  Time part_end = begin;
  for (const auto& bucket : history.between(begin)) {
    if (bucket.begin > end) break;
    if (bucket.begin < part_end || next == kTrendParts) {
      auto& part = parts.items[parts.count - 1];
      part.floor = std::min(part.floor, bucket.floor);
      part.peak = std::max(part.peak, bucket.peak);
      continue;
    }
    const int index = std::clamp(static_cast<int>((bucket.begin - begin) / parts.width), next, kTrendParts - 1);
    if (next == 0 && index > 0) return {};
    next = index + 1;
    part_end = begin + parts.width * next;
    parts.items[parts.count++] = bucket;
  }
  if (next < kTrendParts || parts.count + rule::kMostEmptyParts < kTrendParts) return {};
  return parts;
}

/// For each quarter of the window, the rate of the growth that was never given back.
std::array<double, 4> lasting_rates(WindowParts parts) {
  for (auto i = parts.count - 1; i > 0; --i) {
    parts.items[i - 1].floor = std::min(parts.items[i - 1].floor, parts.items[i].floor);
  }
  std::array<double, 4> rates{};
  for (std::size_t i = 0; i < rates.size(); ++i) rates[i] = parts.slope(parts.quarter(i), parts.quarter(i + 1));
  return rates;
}

void measure_rate(const WindowParts& parts, FloorTrend& trend) {
  std::array<double, kTrendParts*(kTrendParts - 1) / 2> slopes{};
  std::size_t count = 0;
  for (std::size_t to = 1; to < parts.count; ++to) {
    for (std::size_t from = 0; from < to; ++from) slopes[count++] = parts.slope(from, to);
  }
  std::ranges::sort(std::span(slopes).first(count));
  trend.rate = std::midpoint(slopes[(count - 1) / 2], slopes[count / 2]);
  trend.low = slopes[count / 4 - 1];
  trend.high = slopes[count - count / 4];
}

/// The single most extreme part is passed over throughout, so that one spike or dip changes nothing.
void measure_band(const WindowParts& parts, FloorTrend& trend) {
  std::array<double, kTrendParts> floors{};
  std::array<double, kTrendParts> peaks{};
  std::array<double, kTrendParts> teeth{};
  for (std::size_t i = 0; i < parts.count; ++i) {
    const auto& part = parts.items[i];
    const Time part_end =
        i + 1 < parts.count ? std::min(parts.items[i + 1].begin, part.begin + parts.width) : trend.end;
    floors[i] = part.floor + trend.rate * (trend.end - part.begin).count();
    peaks[i] = part.peak + trend.rate * (trend.end - part_end).count();
    teeth[i] = std::max(0.0, peaks[i] - floors[i]);
  }
  for (auto* values : {&floors, &peaks, &teeth}) std::ranges::sort(std::span(*values).first(parts.count));
  trend.scatter = floors[parts.count - 2] - floors[1];
  trend.band = teeth[parts.count / 2] + trend.scatter;
  trend.crest = peaks[parts.count - 2];
}

FloorTrend trend_through(const WindowParts& parts, Time begin, Time end) {
  const std::size_t last = parts.count - 1;
  FloorTrend trend{.begin = begin, .end = end, .level = parts.items[last].floor};
  trend.base = history::merged(std::span(parts.items).first(parts.count))->floor;
  measure_rate(parts, trend);
  measure_band(parts, trend);
  trend.early_rate = parts.slope(0, parts.quarter(2));
  trend.late_rate = parts.slope(parts.quarter(2), last);

  const auto quarters = lasting_rates(parts);
  const double steepest = std::ranges::max(quarters);
  const double others = std::reduce(quarters.begin(), quarters.end()) - steepest;
  const double slowest = std::min(std::ranges::min(quarters), trend.low);
  trend.sustained = trend.rate > 0 && steepest <= others && slowest >= rule::kStalledPace * trend.rate;

  trend.even = std::ranges::min(quarters) >= rule::kEvenQuarters * steepest;
  trend.sure_rise = std::min(trend.rate, others / rule::kVouchingQuarters) * trend.length().count();
  const bool ever_slower = std::ranges::is_sorted(quarters, std::greater{});
  trend.slowing = trend.late_rate < trend.early_rate * (ever_slower ? rule::kEverSlowing : rule::kSlowing);
  return trend;
}

}  // namespace

std::optional<FloorTrend> fit_floor_trend(const History& history, Time begin, Time end) {
  const auto parts = cut_window(history, begin, end);
  if (!parts) return {};
  return trend_through(*parts, begin, end);
}

std::optional<FloorTrend> fit_rising_trend(const History& history, Time begin, Time end, double least_rise) {
  const auto parts = cut_window(history, begin, end);
  if (!parts) return {};
  const double slowest = std::ranges::min(lasting_rates(*parts));
  if (slowest * (end - begin).count() <= rule::kStalledPace * least_rise) return {};
  const auto trend = trend_through(*parts, begin, end);
  if (!trend.sustained || trend.sure_rise < least_rise) return {};
  return trend;
}

}  // namespace memscout::analysis
