#pragma once

// Splits text into rows of cells.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/series/input.h"

namespace memscout::series {

struct Row {
  std::size_t line = 0;            ///< Where it starts, from 1.
  std::vector<std::string> cells;  ///< Trimmed, and without the empty ones at the end.
  bool comment = false;            ///< It began with '#', which is taken off: some tools write their header so.

  [[nodiscard]] std::string_view operator[](std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

/// The one that a `sep=` line names, or else the one that splits the lines of `head` most evenly. A space stands for
/// any run of blanks.
char find_separator(std::string_view head);

/// Calls `take` with each row that is not empty, until it fails.
Result<void> read_rows(Input& input, char separator, const std::function<Result<void>(const Row&)>& take);

}  // namespace memscout::series
