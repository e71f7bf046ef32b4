#pragma once

// Which columns of a table hold the time, the memory, and the names that tell series apart.

#include <optional>
#include <string>
#include <vector>

#include "agent/series/recording.h"
#include "agent/series/table/table_sample.h"

namespace memscout::series {

struct TimeColumn {
  std::optional<std::size_t> index;        ///< Absent where the time is on a line above the rows.
  std::optional<std::size_t> time_of_day;  ///< A second column, where the first has only the date.
  std::optional<double> seconds_per_unit;
  bool stamps = false;  ///< It holds dates or times of day, not numbers.
  bool headed_date = false;
};

struct ValueColumn {
  std::size_t index = 0;
  std::string name;
  std::optional<double> bytes_per_unit;
  bool unseen = false;  ///< Empty in the sample: a series that starts late, or a column for remarks.
};

struct NameColumn {
  std::size_t index = 0;
  bool certain = false;  ///< By its heading. Other text is left out of names unless it varies.
  bool metric = false;   ///< It says what each row measures, which may not be memory.
};

struct Layout {
  std::optional<TimeColumn> time;  ///< Absent when rows come at a given interval.
  std::vector<ValueColumn> values;
  std::vector<NameColumn> names;
  std::optional<std::size_t> unit_column;
  std::size_t width = 0;  ///< Of the header; 0 without one.
  std::vector<Row> header;
  bool raw_bytes = false;  ///< The tool that wrote it keeps sizes in bytes.
  std::vector<std::string> notes;
};

Result<Layout> find_layout(const TableSample& sample, const ReadOptions& options);

}  // namespace memscout::series
