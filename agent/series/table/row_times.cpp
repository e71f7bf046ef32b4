#include "agent/series/table/row_times.h"

#include <algorithm>
#include <cmath>

#include "agent/series/formats.h"

namespace memscout::series {
namespace {

constexpr double kDayLength = 86400;

}  // namespace

std::optional<RowTime> RowTimes::read(const Row& row) {
  if (column_.stamps) return read_stamp(row);
  const auto number = parse_number(row[column_.index]);
  if (!number) return std::nullopt;
  const auto unit = number->unit.empty() ? column_.seconds_per_unit : seconds_per_unit(number->unit);
  if (!unit && !number->unit.empty()) return std::nullopt;
  double seconds = seconds_by_magnitude(number->value);
  // Dividing keeps whole seconds whole. Under a heading that says seconds, milliseconds still show by their size.
  if (unit && *unit != 1) seconds = *unit < 1 ? number->value / std::round(1 / *unit) : number->value * *unit;
  if (std::abs(seconds) >= 1e11) return std::nullopt;
  return RowTime{.seconds = seconds, .number = number};
}

std::optional<RowTime> RowTimes::read_stamp(const Row& row) {
  auto stamp = parse_stamp(row[column_.index]);
  if (stamp && !stamp->has_time_of_day && column_.time_of_day) {
    stamp = parse_stamp(fmt::format("{} {}", row[column_.index], row[*column_.time_of_day]));
  }
  if (!stamp) return std::nullopt;
  if (!stamp->has_date) {
    // Without a date, the nearest day is meant: 00:01 follows 23:59, and comes before it when newest is first.
    if (previous_time_of_day_ && stamp->seconds < kDayLength) {
      stamp->seconds += kDayLength * std::round((*previous_time_of_day_ - stamp->seconds) / kDayLength);
    }
    previous_time_of_day_ = stamp->seconds;
  }
  return RowTime{.seconds = stamp->seconds, .stamp = stamp};
}

void RowTimes::convert_spreadsheet_dates(Recording& recording) const {
  constexpr double kYear2000 = 36526;
  constexpr double kYear2100 = 73051;
  constexpr double kUnixEpoch = 25569;
  if (column_.stamps || column_.seconds_per_unit) return;
  bool finely_spaced = false;
  for (const auto& series : recording.series) {
    if (series.points.empty()) continue;
    const auto [first, last] = std::ranges::minmax(series.points, {}, &Point::seconds);
    if (first.seconds < kYear2000 || last.seconds > kYear2100) return;
    finely_spaced |=
        series.points.size() > 1 && last.seconds - first.seconds < 0.3 * static_cast<double>(series.points.size() - 1);
  }
  if (!finely_spaced && !column_.headed_date) return;
  for (auto& series : recording.series) {
    for (auto& point : series.points) point.seconds = std::round((point.seconds - kUnixEpoch) * kDayLength);
  }
  recording.notes.emplace_back("read the times as spreadsheet dates, in days (--time-unit)");
}

}  // namespace memscout::series
