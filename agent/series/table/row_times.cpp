#include "agent/series/table/row_times.h"

#include <algorithm>
#include <cmath>

#include "agent/series/formats.h"

namespace memscout::series {
namespace {

constexpr double kDayLength = 86400;

}  // namespace

Result<std::optional<RowTime>> RowTimes::read(const Row& row) {
  if (column_.stamps) return read_stamp(row);
  return read_number(row);
}

std::optional<RowTime> RowTimes::read_number(const Row& row) {
  const auto number = parse_number(cell_of(row));
  if (!number) return std::nullopt;
  const auto unit = number->unit.empty() ? column_.seconds_per_unit : seconds_per_unit(number->unit);
  if (!unit && !number->unit.empty()) return std::nullopt;
  double seconds = seconds_by_magnitude(number->value);
  // Dividing keeps whole seconds whole. Under a heading that says seconds, milliseconds still show by their size.
  if (unit && *unit != 1) seconds = *unit < 1 ? number->value / std::round(1 / *unit) : number->value * *unit;
  if (std::abs(seconds) >= 1e11) return std::nullopt;
  unit_guessed_ |= !unit && !is_recent_unix_time(seconds);
  return RowTime{.seconds = seconds, .number = number};
}

Result<std::optional<RowTime>> RowTimes::read_stamp(const Row& row) {
  auto stamp = parse_stamp(cell_of(row));
  if (stamp && !stamp->has_time_of_day && column_.time_of_day) {
    stamp = parse_stamp(fmt::format("{} {}", cell_of(row), row[*column_.time_of_day]));
  }
  if (!stamp) return std::nullopt;
  if (auto placed = zones_.to_unix_time(*stamp); !placed) return tl::unexpected(placed.error());
  if (!stamp->has_date) {
    // Without a date, the nearest day is meant: 00:01 follows 23:59, and comes before it when newest is first.
    if (previous_time_of_day_ && stamp->seconds < kDayLength) {
      stamp->seconds += kDayLength * std::round((*previous_time_of_day_ - stamp->seconds) / kDayLength);
    }
    previous_time_of_day_ = stamp->seconds;
  }
  return RowTime{.seconds = stamp->seconds, .stamp = stamp};
}

bool RowTimes::are_spreadsheet_dates(const Recording& recording) const {
  constexpr double kYear2000 = 36526;
  constexpr double kYear2100 = 73051;
  constexpr double kTooFineForSeconds = 0.3;
  bool finely_spaced = false;
  for (const auto& series : recording.series) {
    if (series.points.empty()) continue;
    const auto [first, last] = std::ranges::minmax(series.points, {}, &Point::seconds);
    if (first.seconds < kYear2000 || last.seconds > kYear2100) return false;
    finely_spaced |= last.seconds - first.seconds < kTooFineForSeconds * static_cast<double>(series.points.size() - 1);
  }
  return finely_spaced || column_.headed_date;
}

void RowTimes::finish(Recording& recording) const {
  constexpr double kDaysBeforeUnixEpoch = 25569;
  recording.notes.insert(recording.notes.end(), zones_.notes().begin(), zones_.notes().end());
  if (!unit_guessed_) return;
  recording.time_unit_known = are_spreadsheet_dates(recording);
  if (!recording.time_unit_known) return;
  for (auto& series : recording.series) {
    for (auto& point : series.points) point.seconds = std::round((point.seconds - kDaysBeforeUnixEpoch) * kDayLength);
  }
  recording.notes.emplace_back("read the times as spreadsheet dates, in days (--time-unit)");
}

}  // namespace memscout::series
