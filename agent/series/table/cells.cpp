#include "agent/series/table/cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "agent/base/quantity.h"

namespace memscout::series {
namespace {

using namespace std::string_view_literals;

constexpr std::array kWideBlanks{"\u00a0"sv, "\u202f"sv, "\u2009"sv};

constexpr bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }

std::size_t count_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_ascii_digit) - text.begin();
}

/// The length of the blank or apostrophe that starts `text`, if a group of three digits follows it.
std::size_t group_gap(std::string_view text) {
  for (const auto gap : {" "sv, "'"sv, "_"sv, "\xa0"sv, "\u2019"sv, kWideBlanks[0], kWideBlanks[1], kWideBlanks[2]}) {
    if (text.starts_with(gap) && count_digits(text.substr(gap.size())) == 3) return gap.size();
  }
  return 0;
}

/// Takes the digits, points and commas that start `text`.
std::string take_digits_and_marks(std::string_view& text) {
  std::string taken;
  while (!text.empty()) {
    const char next = text.front();
    const bool wanted = is_ascii_digit(next) || next == '.' || next == ',';
    const std::size_t length = wanted ? 1 : taken.empty() ? 0 : group_gap(text);
    if (length == 0) break;
    if (wanted) taken += next;
    text.remove_prefix(length);
  }
  return taken;
}

/// Removes `mark` where it groups digits: by three, or by two before the last group as in India.
bool remove_grouping(std::string& digits, char mark) {
  for (auto at = digits.find(mark); at != std::string::npos; at = digits.find(mark, at)) {
    digits.erase(at, 1);
    const auto group = count_digits(std::string_view(digits).substr(at));
    if (at == 0 || (group != 3 && (group != 2 || digits[at + 2] != mark))) return false;
  }
  return true;
}

/// Leaves `digits` with at most a decimal point, and says in `number` what its marks showed.
bool settle_marks(std::string& digits, Number& number) {
  const auto last = std::ranges::find_if_not(digits.rbegin(), digits.rend(), is_ascii_digit);
  if (last == digits.rend()) return true;
  const char mark = *last;
  const char other = mark == '.' ? ',' : '.';
  const auto first = digits.find(mark);
  if (digits.find(mark, first + 1) != std::string::npos) {
    number.decimal_mark = other;
    return digits.find(other) == std::string::npos && remove_grouping(digits, mark);
  }
  const bool could_group = first >= 1 && first <= 3 && digits.size() == first + 4 && digits.front() != '0' &&
                           digits.find(other) == std::string::npos;
  (could_group ? number.doubtful_mark : number.decimal_mark) = mark;
  if (!remove_grouping(digits, other)) return false;
  std::ranges::replace(digits, ',', '.');
  return true;
}

std::size_t exponent_length(std::string_view text) {
  if (!text.starts_with('e') && !text.starts_with('E')) return 0;
  const std::size_t start = text.size() > 1 && (text[1] == '+' || text[1] == '-') ? 2 : 1;
  const auto digits = count_digits(text.substr(start));
  return digits == 0 ? 0 : start + digits;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty()) {
    const auto front = static_cast<unsigned char>(text.front());
    const auto back = static_cast<unsigned char>(text.back());
    const auto size = text.size();
    const auto blank = [](unsigned char c) { return c == ' ' || c == 0 || (c >= '\t' && c <= '\r'); };
    if (blank(front)) {
      text.remove_prefix(1);
    } else if (blank(back)) {
      text.remove_suffix(1);
    } else if (front >= 0x80 || back >= 0x80) {
      for (const auto wide : kWideBlanks) {
        if (text.starts_with(wide)) text.remove_prefix(wide.size());
        if (text.ends_with(wide)) text.remove_suffix(wide.size());
      }
    }
    if (text.size() == size) break;
  }
  return text;
}

std::string quote_cell(std::string_view cell) {
  constexpr std::size_t kLongest = 60;
  return fmt::format("'{}{}'", cell.substr(0, kLongest), cell.size() > kLongest ? "..." : "");
}

std::string first_and_count(const std::vector<std::string>& names) {
  return quote_cell(names.front()) + (names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "");
}

std::optional<Number> parse_number(std::string_view cell) {
  const bool negative = cell.starts_with('-');
  if (negative || cell.starts_with('+')) cell.remove_prefix(1);
  Number number;
  const auto size = cell.size();
  auto digits = take_digits_and_marks(cell);
  const bool grouped_by_gaps = size - cell.size() != digits.size();
  if (!settle_marks(digits, number)) return std::nullopt;
  const auto exponent = exponent_length(cell);
  if (number.doubtful_mark != 0 && (exponent > 0 || grouped_by_gaps)) {
    number.decimal_mark = std::exchange(number.doubtful_mark, 0);
  }
  digits += cell.substr(0, exponent);
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number.value);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  if (negative) number.value = -number.value;
  number.unit = trim(cell.substr(exponent));
  return number;
}

std::optional<double> file_bytes_per_unit(std::string_view unit) {
  const auto name = lower_case(trim(unit.substr(0, unit.find(kOutOf))));
  if (name == "mil") return 1e6;  // Grafana's unit "short"
  if (name == "bil") return 1e9;
  return bytes_per_unit(name, SizeUnits::tools);
}

std::optional<double> limit_after(const Number& used) {
  const auto slash = used.unit.find(kOutOf);
  if (slash == std::string_view::npos) return std::nullopt;
  const auto limit = parse_number(used.unit.substr(slash + kOutOf.size()));
  const auto unit = limit ? file_bytes_per_unit(limit->unit) : std::nullopt;
  return unit && limit->value > 0 ? std::optional(limit->value * *unit) : std::nullopt;
}

std::optional<double> seconds_per_unit(std::string_view unit) {
  using Unit = std::pair<std::string_view, double>;
  constexpr std::array<Unit, 8> kUnits{{{" ns nano nanos nanosecond nanoseconds ", 1e-9},
                                        {" us \u00b5s micros microsecond microseconds ", 1e-6},
                                        {" ms msec millis millisecond milliseconds ", 1e-3},
                                        {" s sec secs second seconds ", 1},
                                        {" m min mins minute minutes ", 60},
                                        {" h hr hrs hour hours ", 3600},
                                        {" d day days ", 86400},
                                        {" w week weeks ", 7 * 86400}}};
  if (unit.empty() || unit.find(' ') != std::string_view::npos) return std::nullopt;
  const auto word = " " + lower_case(unit) + " ";
  for (const auto& [names, seconds] : kUnits) {
    if (names.find(word) != std::string_view::npos) return seconds;
  }
  return std::nullopt;
}

bool is_spreadsheet_error(std::string_view text) {
  constexpr std::array kErrors{"#N/A"sv, "#DIV/0!"sv, "#VALUE!"sv, "#REF!"sv, "#NUM!"sv, "#NAME?"sv, "#NULL!"sv};
  return std::ranges::any_of(kErrors, [text](auto error) { return text.starts_with(error); });
}

bool is_missing(std::string_view cell) {
  constexpr std::array kMarkers{"nan"sv,       "-nan"sv,    "null"sv,   "nil"sv,   "none"sv,     "n/a"sv,
                                "na"sv,        "<na>"sv,    "-"sv,      "--"sv,    "-- / --"sv,  "?"sv,
                                "\\n"sv,       "inf"sv,     "+inf"sv,   "-inf"sv,  "infinity"sv, "-infinity"sv,
                                "undefined"sv, "no data"sv, "\u2013"sv, "\u2014"sv};
  return cell.empty() || is_spreadsheet_error(cell) || std::ranges::find(kMarkers, lower_case(cell)) != kMarkers.end();
}

}  // namespace memscout::series
