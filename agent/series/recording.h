#pragma once

// What was read from a user's file, and the flags that settle what the file leaves open.

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "memscout/result.h"
#include "memscout/units.h"

namespace memscout::series {

inline constexpr Bytes kMaxInputBytes = 256 * kMiB;  ///< After decompression.
inline constexpr std::size_t kMaxReadings = 10'000'000;
inline constexpr std::size_t kMaxSeries = 10'000;

struct Point {
  double seconds = 0;
  double bytes = 0;

  bool operator==(const Point&) const = default;
};

struct Series {
  std::string name;
  std::deque<Point> points;    ///< A deque grows without copying, and its elements stay where they are.
  bool unit_known = true;      ///< If not, the file's numbers were taken as bytes.
  std::optional<Bytes> limit;  ///< The last that the file gives beside a reading, unless the user gives one.
};

/// Its highest reading, or 0 without any.
double peak_of(const Series& series);

struct Recording {
  std::vector<Series> series;      ///< In the file's order; each has points, oldest first, at distinct times.
  std::vector<std::string> notes;  ///< What was skipped or inferred.
  bool time_unit_known = true;     ///< If not, the file's numbers were taken as seconds.
};

enum class DateOrder { day_first, month_first };

struct ReadOptions {
  std::optional<char> separator;
  std::optional<char> decimal_mark;
  std::optional<DateOrder> date_order;
  std::optional<double> bytes_per_unit;     ///< For values that name no unit themselves.
  std::optional<double> bytes_per_percent;  ///< For values such as "14%".
  std::optional<double> seconds_per_unit;   ///< For times that are plain numbers.
  std::optional<Seconds> interval;          ///< Between the rows of a file without times.
  std::string time_zone;                    ///< Of dates that name none; UTC if empty.
  std::string time_column;                  ///< Columns are given by heading, or by number from 1.
  std::vector<std::string> value_columns;
  std::vector<std::string> name_columns;
  bool skip_bad_rows = false;
};

/// Reads a table, JSON Lines or a Prometheus answer, whichever the file holds. "-" is standard input.
Result<Recording> read_recording(const std::string& path, const ReadOptions& options = {});

}  // namespace memscout::series
