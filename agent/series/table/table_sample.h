#pragma once

#include <string>
#include <vector>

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
};

CellKind kind_of_cell(std::string_view cell);

TableSample sample_table(std::vector<Row> rows);

}  // namespace memscout::series
