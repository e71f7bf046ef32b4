#pragma once

// Numbers and sizes, as programs and people write them in a cell.

#include <optional>
#include <string>
#include <string_view>

namespace memscout::series {

struct Number {
  double value = 0;
  std::string_view unit;   ///< What follows it.
  char decimal_mark = 0;   ///< The one that its spelling proves: ',' for "1,5" and for "1.234.567".
  char doubtful_mark = 0;  ///< The mark in "1,234". `value` takes it as decimal; otherwise it is 1000 times as much.
};

/// Without blanks at either end, no-break spaces and NULs among them.
std::string_view trim(std::string_view text);

/// In quotes, and cut to a length that fits a message.
std::string quote_cell(std::string_view cell);

/// The number that `cell` starts with.
std::optional<Number> parse_number(std::string_view cell);

/// Like bytes_per_unit(), but as monitoring tools mean them: "kB" and a bare "K", "M" or "G" are powers of 1024.
std::optional<double> file_bytes_per_unit(std::string_view unit);

std::optional<double> seconds_per_unit(std::string_view unit);

/// Whether `text` starts like "#N/A" or "#DIV/0!".
bool is_spreadsheet_error(std::string_view text);

/// Empty, "NaN", "null", "n/a" and the like.
bool is_missing(std::string_view cell);

}  // namespace memscout::series
