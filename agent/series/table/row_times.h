#pragma once

#include <optional>
#include <string>

#include "agent/series/table/cells.h"
#include "agent/series/table/dates.h"
#include "agent/series/table/layout.h"
#include "agent/series/table/zones.h"

namespace memscout::series {

struct RowTime {
  double seconds = 0;
  std::optional<Number> number;  ///< How it was written: one of the two.
  std::optional<Stamp> stamp;
};

/// Reads the time of each row of a table, in seconds on the file's own clock.
class RowTimes {
 public:
  RowTimes(const TimeColumn& column, Zones zones) : column_(column), zones_(std::move(zones)) {}

  [[nodiscard]] std::string_view cell_of(const Row& row) const {
    return column_.index ? row[*column_.index] : row.date_above;
  }

  /// Nothing if the cell is no time. It fails on a time that cannot be placed.
  Result<std::optional<RowTime>> read(const Row& row);

  /// Settles what only all the times together show, and adds the notes on them.
  void finish(Recording& recording) const;

 private:
  [[nodiscard]] std::optional<RowTime> read_number(const Row& row);
  Result<std::optional<RowTime>> read_stamp(const Row& row);
  /// Spreadsheets count days since 1900. Only the range and the spacing of all the times tell that from seconds.
  [[nodiscard]] bool are_spreadsheet_dates(const Recording& recording) const;

  TimeColumn column_;
  Zones zones_;
  bool unit_guessed_ = false;
  std::optional<double> previous_time_of_day_;  ///< Counted on across midnights.
};

}  // namespace memscout::series
