#include "agent/series/order.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "agent/series/table/cells.h"

namespace memscout::series {
namespace {

/// Two values for one time that differ by less than this are one reading, taken twice.
constexpr double kSameReading = 0.05;
/// Where more than this share of the readings contradict another, they are of several series.
constexpr double kMixedShare = 0.25;
/// A time is wild when it is this many times further from the others than those are from each other.
constexpr double kWildDistance = 10;
/// More than one reading in this many is no slip of the clock, but the file's own order or a real gap.
constexpr std::size_t kReadingsForAWildOne = 10;
/// A wild time at either end has no neighbours to show it up, so only a few are ever taken from there.
constexpr std::size_t kMostWildAtAnEnd = 3;

/// Removes the readings whose time is far from that of the rows before and after, and returns their times.
std::vector<double> take_out_of_line(std::deque<Point>& points) {
  std::vector<std::size_t> strays;
  for (std::size_t i = 1; i + 1 < points.size(); ++i) {
    const double before = points[i - 1].seconds;
    const double after = points[i + 1].seconds;
    const double outside = std::max(before - points[i].seconds, points[i].seconds - after);
    if (after > before && outside > kWildDistance * (after - before)) strays.push_back(i);
  }
  if (strays.empty()) return {};
  // Each stray makes one step back. A file with many such steps is simply not sorted.
  std::size_t steps_back = 0;
  for (std::size_t i = 1; i < points.size(); ++i) steps_back += points[i].seconds < points[i - 1].seconds ? 1 : 0;
  if (steps_back * kReadingsForAWildOne > points.size()) return {};

  std::vector<double> times;
  times.reserve(strays.size());
  for (const auto stray : strays) times.push_back(std::exchange(points[stray].seconds, std::nan("")));
  std::erase_if(points, [](const Point& point) { return std::isnan(point.seconds); });
  return times;
}

/// Removes the first and last few of sorted readings if a gap far longer than all the rest parts them from it.
void take_far_ends(std::deque<Point>& points, std::vector<double>& times) {
  const auto most = std::min(kMostWildAtAnEnd, points.size() / kReadingsForAWildOne);
  if (most == 0) return;
  const double reach = kWildDistance * (points[points.size() - 1 - most].seconds - points[most].seconds);
  const double earliest = points[most].seconds - reach;
  const double latest = points[points.size() - 1 - most].seconds + reach;
  if (reach <= 0) return;
  for (; points.front().seconds < earliest; points.pop_front()) times.push_back(points.front().seconds);
  for (; points.back().seconds > latest; points.pop_back()) times.push_back(points.back().seconds);
}

}  // namespace

Result<void> put_in_order(Series& series, std::vector<std::string>& notes) {
  auto& points = series.points;
  if (points.front().seconds > points.back().seconds) std::ranges::reverse(points);
  auto wild = take_out_of_line(points);
  if (!std::ranges::is_sorted(points, {}, &Point::seconds)) std::ranges::stable_sort(points, {}, &Point::seconds);
  take_far_ends(points, wild);
  if (!wild.empty()) {
    notes.push_back(fmt::format("left out {} reading{} of {} with a time far from the others, such as {:.0f}",
                                wild.size(), wild.size() == 1 ? "" : "s", quote_cell(series.name), wild.front()));
  }

  std::size_t differing = 0;
  std::size_t far_apart = 0;
  double example_seconds = 0;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const auto &before = points[i - 1], &point = points[i];
    if (point.seconds != before.seconds || point.bytes == before.bytes) continue;
    if (differing++ == 0) example_seconds = point.seconds;
    if (std::abs(point.bytes - before.bytes) > kSameReading * std::max(point.bytes, before.bytes)) ++far_apart;
  }
  if (static_cast<double>(far_apart) > kMixedShare * static_cast<double>(points.size())) {
    return fail(
        "{} has several values for the same times, such as {}, so it mixes series; name the column that tells them "
        "apart with --name-column, or a finer time with --time-column",
        quote_cell(series.name), example_seconds);
  }
  if (differing > 0) {
    notes.push_back(
        fmt::format("{} has {} more value{} for times it already had, and the first were kept (--name-column)",
                    quote_cell(series.name), differing, differing == 1 ? "" : "s"));
  }
  points.erase(std::ranges::unique(points, {}, &Point::seconds).begin(), points.end());
  return {};
}

}  // namespace memscout::series
