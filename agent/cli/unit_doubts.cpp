#include "agent/cli/unit_doubts.h"

#include <algorithm>
#include <array>

#include "agent/series/table/cells.h"

namespace memscout::cli {
namespace {

using series::Point;
using NamedUnit = std::pair<std::string_view, double>;

/// A unit in which the series would pass this is not what was meant. It keeps ordinary bytes from being asked about.
constexpr double kLargestLikelySeries = 64 * kGiB;
/// Numbers up to this may be percent, or a share, of a limit of any size.
constexpr double kLargestPercent = 100;
/// Nobody looks for a leak in fewer seconds than this, so such times may well be minutes or hours.
constexpr double kShortestLikelySpan = 180;
/// Readings that are further apart than this many units are in seconds all the same, of a log that has just begun.
constexpr double kLongestStepInMinutes = 5;

series::Series scaled(series::Series series, double Point::*field, double factor) {
  for (auto& point : series.points) point.*field *= factor;
  return series;
}

State gravest_state(const Outcome& outcome) {
  return std::ranges::max(outcome.transitions, {}, [](const auto& change) { return change.second; }).second;
}

bool is_more_suspect(const Outcome& other, const Outcome& outcome) {
  return other.verdict.state > std::max(outcome.verdict.state, State::stable) ||
         (gravest_state(other) == State::leaking && gravest_state(outcome) < State::leaking);
}

}  // namespace

Result<void> check_unit_of_values(const series::Series& series, const Outcome& outcome, const Replay& replay) {
  const double peak = peak_of(series);
  // Usage can pass a limit that is not enforced, but not by the factor between two units.
  const double largest = series.limit ? 2.0 * static_cast<double>(*series.limit) : kLargestLikelySeries;
  std::vector<NamedUnit> units;
  for (const auto& unit : std::array<NamedUnit, 3>{{{"KiB", kKiB}, {"MiB", kMiB}, {"GiB", kGiB}}}) {
    if (peak * unit.second <= largest) units.push_back(unit);
  }
  if (peak <= kLargestPercent) units.emplace_back("percent", largest / 2 / std::max(peak, 1.0));

  for (const auto& [name, bytes] : units) {
    if (!is_more_suspect(replay(scaled(series, &Point::bytes, bytes)), outcome)) continue;
    return fail(
        "nothing says what unit {} is in, and the verdict depends on it: its values, up to {:.10g}, look worse in {} "
        "than in bytes; give --unit B, KiB, MiB, GiB or percent",
        series::quote_cell(series.name), peak, name);
  }
  return {};
}

Result<void> check_unit_of_times(const series::Series& series, const Outcome& outcome, const Replay& replay) {
  const double span = series.points.back().seconds - series.points.front().seconds;
  const bool closely_spaced = span <= kLongestStepInMinutes * static_cast<double>(series.points.size() - 1);
  if (span >= kShortestLikelySpan || !closely_spaced) return {};
  for (const auto& [name, seconds] : std::array<NamedUnit, 2>{{{"minutes", 60}, {"hours", 3600}}}) {
    if (!is_more_suspect(replay(scaled(series, &Point::seconds, seconds)), outcome)) continue;
    return fail(
        "nothing says what unit the times are in, and the verdict depends on it: {:.4g} seconds are too short to "
        "judge, but in {} {} grows like a leak; give --time-unit s, min, h or d",
        span, name, series::quote_cell(series.name));
  }
  return {};
}

bool is_tiny(const series::Series& series) { return peak_of(series) < kMiB; }

}  // namespace memscout::cli
