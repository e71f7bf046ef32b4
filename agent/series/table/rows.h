#pragma once
// Splits lines into rows of cells.

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "agent/series/lines.h"

struct csv_parser;

namespace memscout::series {

struct Row {
  std::size_t line = 0;            ///< Where it starts, from 1.
  std::vector<std::string> cells;  ///< Trimmed, and without the empty ones at the end.
  bool comment = false;            ///< It began with '#', which is taken off: some tools write their header so.
  bool ended = true;               ///< False if the file stops in it, without a line end.
  std::string date_above;          ///< From the last line that had only a date, in a file that has such lines.

  [[nodiscard]] std::string_view operator[](std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

using RowTaker = std::function<Result<void>(const Row&)>;

/// As a separator, a space stands for any run of blanks, and this for two or more: cells may then hold single ones.
inline constexpr char kWideGap = '\x1f';

/// Makes rows of lines, and passes on those that are not empty.
class RowSplitter {
 public:
  RowSplitter(char separator, RowTaker take);

  /// `date_above` is handed on with the row.
  Result<void> feed(const Line& line, std::string_view date_above = {});
  Result<void> finish();

 private:
  static void on_cell(void* data, std::size_t size, void* self);
  static void on_row(int terminator, void* self);

  std::shared_ptr<csv_parser> parser_;
  char separator_;
  RowTaker take_;
  Result<void> status_;
  Row row_;
  std::size_t row_bytes_ = 0;  ///< 0 between rows. A quoted cell can make a row of several lines.
};

}  // namespace memscout::series
