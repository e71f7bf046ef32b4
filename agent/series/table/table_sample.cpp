#include "agent/series/table/table_sample.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>

#include "agent/series/table/cells.h"
#include "agent/series/table/dates.h"
#include "agent/series/table/headings.h"

namespace memscout::series {
namespace {

constexpr bool is_measured(CellKind kind) { return kind != CellKind::empty && kind != CellKind::text; }

std::vector<CellKind> majority_kinds(std::span<const Row> rows, std::size_t width) {
  std::vector<CellKind> kinds(width, CellKind::empty);
  for (std::size_t column = 0; column < width; ++column) {
    std::map<CellKind, std::size_t> counts;  // in a tie the first wins, and text is last
    for (const auto& row : rows) {
      if (!row.comment) ++counts[kind_of_cell(row[column])];
    }
    counts.erase(CellKind::empty);
    const auto most = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    if (most != counts.end()) kinds[column] = most->first;
  }
  return kinds;
}

bool has_measured_cell(const Row& row) {
  return std::ranges::any_of(row.cells, [](const auto& cell) { return is_measured(kind_of_cell(cell)); });
}

bool fits_kinds(const Row& row, const std::vector<CellKind>& kinds) {
  for (std::size_t column = 0; column < kinds.size(); ++column) {
    const auto kind = kind_of_cell(row[column]);
    if (is_measured(kinds[column]) && kind != CellKind::empty && kind != kinds[column]) return false;
  }
  return !row.comment && has_measured_cell(row);
}

/// Where the data surely runs: a line such as "Interval,60" above the header can pass for data, but not three of them.
std::size_t find_data_run(const std::vector<Row>& rows, const std::vector<CellKind>& kinds) {
  std::size_t run = 0;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    run = fits_kinds(rows[index], kinds) ? run + 1 : 0;
    if (run == 3) return index - 2;
  }
  return rows.size() - run;
}

bool could_be_header(const Row& row, std::size_t data_width) {
  const auto filled = std::ranges::count_if(row.cells, [](const auto& cell) { return !cell.empty(); });
  if (data_width > 1 && (filled < 2 && row.cells.size() < data_width)) return false;
  if (row.comment && row.cells.size() != data_width) return false;
  if (std::ranges::all_of(row.cells,
                          [](const auto& cell) { return trim(cell).find_first_not_of("-=: ") == std::string::npos; })) {
    return false;  // a rule under the header
  }
  // Series may be named by numbers, such as process ids.
  return !has_measured_cell(row) || (Heading(row[0]).is_time() && kind_of_cell(row[1]) == CellKind::number);
}

bool is_row_of_units(const Row& row) {
  return std::ranges::all_of(row.cells, [](const std::string& cell) {
    auto unit = std::string_view(cell);
    if (unit.size() > 2 && (unit.front() == '(' || unit.front() == '[')) unit = unit.substr(1, unit.size() - 2);
    return is_missing(unit) || unit == "%" || file_bytes_per_unit(unit) || seconds_per_unit(unit);
  });
}

void drop_repeated_headings(std::vector<Row>& rows) {
  std::set<std::vector<std::string>> seen;
  std::erase_if(rows, [&](const Row& row) {
    const auto stands_for_a_value = [](const auto& cell) { return !cell.empty() && is_missing(cell); };
    return !has_measured_cell(row) && std::ranges::none_of(row.cells, stands_for_a_value) &&
           !seen.insert(row.cells).second;
  });
}

/// Blanks part "2025-01-31 13:05:00" in two, and its heading stands over both.
void stretch_heading_over_time_of_day(Row& header, const Row& data) {
  const bool parted = kind_of_cell(data[0]) == CellKind::date && kind_of_cell(data[1]) == CellKind::time_of_day;
  if (parted && header.cells.size() + 1 == data.cells.size() && !Heading(header[1]).is_time() &&
      !has_measured_cell(header)) {
    header.cells.insert(header.cells.begin() + 1, "time");
  }
}

}  // namespace

CellKind kind_of_cell(std::string_view cell) {
  if (is_missing(cell)) return CellKind::empty;
  if (const auto stamp = parse_stamp(cell)) return stamp->has_date ? CellKind::date : CellKind::time_of_day;
  const auto number = parse_number(cell);
  if (!number) return CellKind::text;
  const auto unit = number->unit;
  const bool known = unit.empty() || unit == "%" || file_bytes_per_unit(unit) || seconds_per_unit(unit);
  return known ? CellKind::number : CellKind::text;
}

Result<TableSample> sample_table(std::vector<Row> rows) {
  std::erase_if(rows, [](const Row& row) { return row[0].starts_with("sep=") || row[0].starts_with("```"); });
  drop_repeated_headings(rows);
  std::size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.cells.size());
  const auto kinds = majority_kinds(std::span(rows).subspan(rows.size() / 2), width);
  const auto run = find_data_run(rows, kinds);
  const std::size_t data_width = run < rows.size() ? rows[run].cells.size() : width;

  TableSample sample;
  if (run > 0 && run < rows.size()) {
    sample.header.push_back(rows[run - 1]);
    stretch_heading_over_time_of_day(rows[run - 1], rows[run]);
    if (sample.header.back().cells == rows[run - 1].cells) sample.header.clear();
  }
  std::size_t first = run;  // of the data
  while (first > 0 && !could_be_header(rows[first - 1], data_width)) --first;
  if (first > 0) {
    const bool has_units =
        first > 1 && is_row_of_units(rows[first - 1]) && could_be_header(rows[first - 2], data_width);
    if (has_units) sample.units = rows[first - 1].cells;
    const auto top = first - (has_units ? 2 : 1);
    // A line such as "2025-01-31,60" above the header may be a title. Two are readings that would be lost.
    const auto is_reading = [&](const Row& row) { return row.cells.size() == data_width && fits_kinds(row, kinds); };
    if (std::ranges::count_if(std::span(rows).first(top), is_reading) >= 2) return fail_second_table(rows[top].line);
    for (auto index = top; index < first; ++index) sample.header.push_back(rows[index]);
    sample.headings = rows[top].cells;
    sample.header_width = sample.headings.size();
  } else {
    while (first < run && (rows[first].comment || !has_measured_cell(rows[first]))) ++first;
  }

  width = sample.header_width;
  for (auto& row : std::span(rows).subspan(first)) {
    if (row.comment) continue;
    width = std::max(width, row.cells.size());
    sample.data.push_back(std::move(row));
  }
  sample.kinds = majority_kinds(sample.data, width);
  sample.headings.resize(width);
  sample.units.resize(width);
  return sample;
}

tl::unexpected<Error> fail_second_table(std::size_t line) {
  return fail("line {} starts a table with other headings than the rows above it; save each in a file of its own",
              line);
}

std::string TableSample::name_of(std::size_t column) const {
  return headings[column].empty() ? fmt::format("column {}", column + 1) : headings[column];
}

std::string TableSample::list(const std::vector<std::size_t>& columns) const {
  constexpr std::size_t kMostListed = 8;
  std::vector<std::string> names;
  for (const auto column : std::span(columns).first(std::min(columns.size(), kMostListed))) {
    names.push_back(quote_cell(name_of(column)));
  }
  return fmt::format("{}{}", fmt::join(names, ", "), columns.size() > names.size() ? ", ..." : "");
}

std::string TableSample::list_all() const {
  std::vector<std::size_t> columns(headings.size());
  std::iota(columns.begin(), columns.end(), 0);
  return list(columns);
}

std::vector<Number> TableSample::numbers_in(std::size_t column) const {
  std::vector<Number> numbers;
  for (const auto& row : data) {
    if (const auto number = parse_number(row[column])) numbers.push_back(*number);
  }
  return numbers;
}

std::size_t TableSample::count_distinct(const std::vector<std::size_t>& columns, bool with_dates_above) const {
  std::set<std::vector<std::string_view>> seen;
  for (const auto& row : data) {
    std::vector<std::string_view> cells;
    cells.reserve(columns.size() + 1);
    if (with_dates_above) cells.emplace_back(row.date_above);
    for (const auto column : columns) cells.push_back(row[column]);
    seen.insert(std::move(cells));
  }
  return seen.size();
}

}  // namespace memscout::series
