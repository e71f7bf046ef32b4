#pragma once

#include <optional>
#include <string>

#include "agent/series/table/cells.h"
#include "agent/series/table/dates.h"
#include "agent/series/table/layout.h"

namespace memscout::series {

struct RowTime {
  double seconds = 0;
  std::optional<Number> number;  ///< How it was written: one of the two.
  std::optional<Stamp> stamp;
};

/// Reads the time of each row of a table, in seconds on the file's own clock.
class RowTimes {
 public:
  explicit RowTimes(const TimeColumn& column) : column_(column) {}

  std::optional<RowTime> read(const Row& row);

  /// Spreadsheets count days since 1900. Only the range and the spacing of all the times tell that from seconds.
  void convert_spreadsheet_dates(Recording& recording) const;

 private:
  std::optional<RowTime> read_stamp(const Row& row);

  TimeColumn column_;
  std::optional<double> previous_time_of_day_;  ///< Counted on across midnights.
};

}  // namespace memscout::series
