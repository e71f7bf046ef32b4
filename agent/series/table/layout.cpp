#include "agent/series/table/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "agent/base/quantity.h"
#include "agent/series/formats.h"
#include "agent/series/table/cells.h"
#include "agent/series/table/headings.h"

namespace memscout::series {
namespace {

constexpr bool is_recent_unix_time(double seconds) { return seconds >= 1e9 && seconds < 2.5e9; }

class LayoutFinder {
 public:
  LayoutFinder(const TableSample& sample, const ReadOptions& options)
      : sample_(sample), options_(options), taken_(sample.kinds.size()) {
    for (const auto& heading : sample.headings) headings_.emplace_back(heading);
    layout_.width = sample.header_width;
  }

  Result<Layout> find() {
    return take_given_columns()
        .and_then([this] { return find_time(); })
        .and_then([this] { return find_values(); })
        .map([this] {
          if (options_.name_columns.empty()) find_names();
          return std::move(layout_);
        });
  }

 private:
  [[nodiscard]] std::string name_of(std::size_t column) const {
    return sample_.headings[column].empty() ? fmt::format("column {}", column + 1) : sample_.headings[column];
  }

  [[nodiscard]] std::string list_columns() const {
    std::vector<std::string> names;
    for (std::size_t column = 0; column < std::min(taken_.size(), 8UL); ++column) {
      names.push_back(quote_cell(name_of(column)));
    }
    return fmt::format("{}{}", fmt::join(names, ", "), taken_.size() > names.size() ? ", ..." : "");
  }

  Result<std::size_t> take_column(const std::string& wanted, std::string_view flag) {
    std::size_t column = std::ranges::find(sample_.headings, lower_case(wanted), lower_case) - sample_.headings.begin();
    if (column == taken_.size()) {
      std::size_t number = 0;
      const char* end = wanted.data() + wanted.size();
      if (std::from_chars(wanted.data(), end, number).ptr != end || number == 0 || number > taken_.size()) {
        return fail("{} {} is none of the columns {}", flag, quote_cell(wanted), list_columns());
      }
      column = number - 1;
    }
    taken_[column] = true;
    return column;
  }

  Result<void> take_given_columns() {
    for (const auto& wanted : options_.value_columns) {
      const auto column = take_column(wanted, "--column");
      if (!column) return tl::unexpected(column.error());
      add_value(*column);
    }
    for (const auto& wanted : options_.name_columns) {
      const auto column = take_column(wanted, "--name-column");
      if (!column) return tl::unexpected(column.error());
      layout_.names.push_back({*column, true});
    }
    return {};
  }

  /// The number of different rows, seen through `columns` alone.
  [[nodiscard]] std::size_t count_distinct(const std::vector<std::size_t>& columns) const {
    std::set<std::vector<std::string_view>> seen;
    for (const auto& row : sample_.data) {
      std::vector<std::string_view> cells;
      cells.reserve(columns.size());
      for (const auto column : columns) cells.push_back(row[column]);
      seen.insert(std::move(cells));
    }
    return seen.size();
  }

  [[nodiscard]] std::vector<Number> numbers_in(std::size_t column) const {
    std::vector<Number> numbers;
    for (const auto& row : sample_.data) {
      if (const auto number = parse_number(row[column])) numbers.push_back(*number);
    }
    return numbers;
  }

  /// Nearly always up or nearly always down: in a long table, time starts again with each series.
  [[nodiscard]] bool runs_one_way(std::size_t column) const {
    const auto numbers = numbers_in(column);
    std::size_t up = 0;
    std::size_t down = 0;
    for (std::size_t i = 1; i < numbers.size(); ++i) {
      up += numbers[i].value > numbers[i - 1].value ? 1 : 0;
      down += numbers[i].value < numbers[i - 1].value ? 1 : 0;
    }
    return std::min(up, down) * 10 <= std::max(up, down);
  }

  /// 0 for a column that cannot be the time.
  [[nodiscard]] int time_rank(std::size_t column) const {
    const auto& heading = headings_[column];
    const auto kind = sample_.kinds[column];
    if (taken_[column] || kind == CellKind::empty) return 0;
    if (kind == CellKind::text) return heading.is_time() ? 3 : 0;  // the message will then show the cell
    const int varies = count_distinct({column}) > 1 ? 1 : 0;
    if (kind == CellKind::date) return 6 + 2 * varies + (heading.is_time() ? 1 : 0);
    if (heading.is_time()) return 5 + 2 * varies;
    if (kind == CellKind::time_of_day) return 4;
    if (heading.mentions_memory() || heading.bytes_per_unit() || !runs_one_way(column)) return 0;
    if (heading.mentions_time()) return 3;
    const bool row_numbers =
        sample_.header_width > 0 && (sample_.headings[column].empty() || heading.mentions_other_measure());
    if (row_numbers || taken_.size() == 1) return 0;
    const auto numbers = numbers_in(column);
    const auto unix_time = [](const Number& number) { return is_recent_unix_time(seconds_by_magnitude(number.value)); };
    return column == 0 ? 2 : sample_.header_width == 0 && std::ranges::all_of(numbers, unix_time) ? 1 : 0;
  }

  Result<std::size_t> choose_time_column() {
    if (!options_.time_column.empty()) return take_column(options_.time_column, "--time-column");
    std::vector<int> ranks(taken_.size());
    for (std::size_t column = 0; column < ranks.size(); ++column) ranks[column] = time_rank(column);
    const std::size_t best = std::ranges::max_element(ranks) - ranks.begin();
    if (ranks[best] == 0) {
      return fail("no column of times among {}; name it with --time-column, or give the rows' spacing with --interval",
                  list_columns());
    }
    if (ranks[best] == 1 || (ranks[best] == 2 && sample_.header_width > 0)) {
      layout_.notes.push_back(fmt::format("took {} as the time (--time-column)", quote_cell(name_of(best))));
    }
    for (std::size_t other = best + 1; other < ranks.size() && headings_[best].is_time(); ++other) {
      if (sample_.headings[other] != sample_.headings[best]) continue;
      if (std::ranges::all_of(sample_.data, [&](const Row& row) { return row[best] == row[other]; })) continue;
      return fail("columns {} and {} hold different times; choose with --time-column and --column", best + 1,
                  other + 1);
    }
    taken_[best] = true;
    return best;
  }

  Result<void> find_time() {
    if (options_.interval) return {};
    const auto column = choose_time_column();
    if (!column) return tl::unexpected(column.error());
    auto& time = layout_.time.emplace(TimeColumn{.index = *column, .seconds_per_unit = options_.seconds_per_unit});
    time.stamps = sample_.kinds[*column] != CellKind::number;
    time.headed_date = headings_[*column].is_date();
    if (!time.seconds_per_unit) time.seconds_per_unit = Heading(sample_.units[*column]).seconds_per_unit();
    if (!time.seconds_per_unit) time.seconds_per_unit = headings_[*column].seconds_per_unit();
    if (const auto numbers = numbers_in(*column); !options_.seconds_per_unit &&
                                                  time.seconds_per_unit.value_or(1) != 1 && !time.stamps &&
                                                  std::ranges::all_of(numbers, is_recent_unix_time, &Number::value)) {
      return fail("line {}: {} looks like Unix seconds, but stands under {}; give --time-unit",
                  sample_.data.front().line, quote_cell(sample_.data.front()[*column]), quote_cell(name_of(*column)));
    }
    const std::size_t clock = std::ranges::find(sample_.kinds, CellKind::time_of_day) - sample_.kinds.begin();
    if (sample_.kinds[*column] == CellKind::date && clock < taken_.size()) {
      time.time_of_day = clock;
      taken_[clock] = true;
    }
    return {};
  }

  void add_value(std::size_t column) {
    auto unit = options_.bytes_per_unit;
    if (!unit) unit = Heading("(" + sample_.units[column] + ")").bytes_per_unit();
    if (!unit) unit = headings_[column].bytes_per_unit();
    layout_.values.push_back({column, name_of(column), unit, sample_.kinds[column] == CellKind::empty});
  }

  [[nodiscard]] bool measures_something_else(std::size_t column) const {
    const auto& heading = headings_[column];
    const auto numbers = numbers_in(column);
    const auto not_a_size = [](const Number& number) {
      return !number.unit.empty() && !file_bytes_per_unit(number.unit);
    };
    if (heading.is_other_measure() || sample_.units[column] == "%") return true;
    if (numbers.empty()) return heading.is_remark();
    if (std::ranges::all_of(numbers, not_a_size)) return true;
    const auto small = [](const Number& number) { return number.unit.empty() && number.value < 1e6; };
    const bool row_numbers = sample_.header_width > 0 && column == 0 && sample_.headings[column].empty();
    return (heading.mentions_other_measure() || row_numbers) && !heading.bytes_per_unit() &&
           std::ranges::all_of(numbers, small);
  }

  Result<void> find_values() {
    if (!layout_.values.empty()) return {};
    std::vector<std::string> left_out;
    for (std::size_t column = 0; column < taken_.size(); ++column) {
      const auto kind = sample_.kinds[column];
      const bool beyond_header = sample_.header_width > 0 && column >= sample_.header_width;
      if (taken_[column] || beyond_header || (kind != CellKind::number && kind != CellKind::empty)) continue;
      if (!measures_something_else(column)) {
        add_value(column);
      } else if (kind == CellKind::number) {
        left_out.push_back(quote_cell(name_of(column)));
      }
    }
    if (layout_.values.empty()) {
      return fail("no column of memory sizes among {}; name it with --column, or the separator with --separator",
                  list_columns());
    }
    if (!left_out.empty()) {
      layout_.notes.push_back(fmt::format("left out {} as not memory in use (--column)", fmt::join(left_out, ", ")));
    }
    return {};
  }

  void find_names() {
    const auto rows = sample_.data.size();
    std::vector<std::size_t> key;
    if (layout_.time) key = {layout_.time->index, layout_.time->time_of_day.value_or(layout_.time->index)};
    const auto add_if_it_parts_rows = [&](std::size_t column) {
      const auto before = count_distinct(key);
      key.push_back(column);
      if (layout_.time && count_distinct(key) > before + rows / 10) layout_.names.push_back({column, false});
    };
    std::vector<std::size_t> doubtful;
    for (std::size_t column = 0; column < taken_.size(); ++column) {
      const auto& heading = headings_[column];
      const bool text = sample_.kinds[column] == CellKind::text;
      if (taken_[column] || (!text && !heading.is_identifier())) continue;
      const auto blank = [column](const Row& row) { return row[column].empty(); };
      if (heading.is_unit() && file_bytes_per_unit(sample_.data.front()[column])) {
        layout_.unit_column = column;
      } else if (heading.is_identifier() || heading.is_remark() ||
                 (!heading.is_name() &&
                  (count_distinct({column}) > rows / 2 + 1 || std::ranges::any_of(sample_.data, blank)))) {
        doubtful.push_back(column);
      } else {
        layout_.names.push_back({column, heading.is_name()});
        key.push_back(column);
      }
    }
    // A process id or a status changes within one series. It names series only where rows share a time without it.
    std::ranges::for_each(doubtful, add_if_it_parts_rows);
  }

  const TableSample& sample_;
  const ReadOptions& options_;
  std::vector<Heading> headings_;
  std::vector<bool> taken_;
  Layout layout_;
};

}  // namespace

Result<Layout> find_layout(const TableSample& sample, const ReadOptions& options) {
  if (sample.data.empty()) return fail("it has no rows of data");
  if (sample.kinds.size() > kMaxSeries + 1) return fail("it has more than {} columns", kMaxSeries);
  return LayoutFinder(sample, options).find();
}

}  // namespace memscout::series
