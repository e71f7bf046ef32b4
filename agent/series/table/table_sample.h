#pragma once

#include <string>
#include <vector>

#include "agent/series/table/cells.h"
#include "agent/series/table/rows.h"

namespace memscout::series {

enum class CellKind { empty, number, date, time_of_day, text };

/// The first rows of a table, parted into its header and its data. Titles and comments are left out.
struct TableSample {
  std::vector<std::string> headings;  ///< One for each column; empty where there is none.
  std::vector<std::string> units;     ///< Likewise, from a row of units under the header.
  std::vector<CellKind> kinds;        ///< What most cells of each column are.
  std::size_t header_width = 0;       ///< 0 without a header.
  std::vector<Row> data;
  std::vector<Row> header;  ///< The rows that the headings and units came from, which a loop writes again and again.
  bool from_grafana = false;

  /// The heading, or "column 3".
  [[nodiscard]] std::string name_of(std::size_t column) const;
  /// The first few names, for a message.
  [[nodiscard]] std::string list(const std::vector<std::size_t>& columns) const;
  [[nodiscard]] std::string list_all() const;
  [[nodiscard]] std::vector<Number> numbers_in(std::size_t column) const;
  /// The number of different rows, seen through `columns` alone.
  [[nodiscard]] std::size_t count_distinct(const std::vector<std::size_t>& columns,
                                           bool with_dates_above = false) const;
};

CellKind kind_of_cell(std::string_view cell);

/// Fails if the rows hold more than one table.
Result<TableSample> sample_table(std::vector<Row> rows);

/// The advice for a file in which `line` starts a second table.
tl::unexpected<Error> fail_second_table(std::size_t line);

}  // namespace memscout::series
