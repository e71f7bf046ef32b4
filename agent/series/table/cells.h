#pragma once

// Numbers and sizes, as programs and people write them in a cell.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace memscout::series {

/// `docker stats` writes "12MiB / 2GiB".
inline constexpr std::string_view kOutOf = " / ";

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

/// "'cart'", or "'cart' and 2 more".
std::string first_and_count(const std::vector<std::string>& names);

/// The number that `cell` starts with.
std::optional<Number> parse_number(std::string_view cell);

/// Bytes in the unit that follows a number, as monitoring tools mean it.
std::optional<double> file_bytes_per_unit(std::string_view unit);

/// The limit in "12MiB / 2GiB", in bytes.
std::optional<double> limit_after(const Number& used);

std::optional<double> seconds_per_unit(std::string_view unit);

/// Whether `text` starts like "#N/A" or "#DIV/0!".
bool is_spreadsheet_error(std::string_view text);

/// Empty, "NaN", "null", "n/a" and the like.
bool is_missing(std::string_view cell);

}  // namespace memscout::series
