#include "agent/series/table/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "agent/base/quantity.h"
#include "agent/series/formats.h"
#include "agent/series/table/cells.h"
#include "agent/series/table/dates.h"
#include "agent/series/table/headings.h"
#include "agent/series/table/memory_columns.h"

namespace memscout::series {
namespace {

/// How surely a column holds the time, from not at all.
enum class TimeLikeness {
  none,
  unix_times,    ///< In a table without a header.
  first_column,  ///< And its numbers run one way.
  hinted,        ///< By a word of its heading, or by the heading alone over cells that are no times.
  times_of_day,
  constant_headed,  ///< Under a heading such as "time", like the next two, but all the same: the start of a query.
  constant_dates,
  constant_headed_dates,
  headed,
  dates,
  headed_dates,
};

class LayoutFinder {
 public:
  LayoutFinder(const TableSample& sample, const ReadOptions& options)
      : sample_(sample), options_(options), taken_(sample.kinds.size()) {
    for (const auto& heading : sample.headings) headings_.emplace_back(heading);
    layout_.width = sample.header_width;
    layout_.header = sample.header;
    layout_.raw_bytes = sample.from_grafana;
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
  Result<std::size_t> take_column(const std::string& wanted, std::string_view flag) {
    std::size_t column = std::ranges::find(sample_.headings, lower_case(wanted), lower_case) - sample_.headings.begin();
    if (column == taken_.size()) {
      std::size_t number = 0;
      const char* end = wanted.data() + wanted.size();
      if (std::from_chars(wanted.data(), end, number).ptr != end || number == 0 || number > taken_.size()) {
        return fail("{} {} is none of the columns {}", flag, quote_cell(wanted), sample_.list_all());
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

  /// Nearly always up or nearly always down: in a long table, time starts again with each series.
  [[nodiscard]] bool runs_one_way(std::size_t column) const {
    const auto numbers = sample_.numbers_in(column);
    std::size_t up = 0;
    std::size_t down = 0;
    for (std::size_t i = 1; i < numbers.size(); ++i) {
      up += numbers[i].value > numbers[i - 1].value ? 1 : 0;
      down += numbers[i].value < numbers[i - 1].value ? 1 : 0;
    }
    return std::min(up, down) * 10 <= std::max(up, down) && (up + down > 0 || numbers.size() == 1);
  }

  [[nodiscard]] TimeLikeness time_likeness(std::size_t column) const {
    using enum TimeLikeness;
    const auto& heading = headings_[column];
    const auto kind = sample_.kinds[column];
    if (taken_[column] || kind == CellKind::empty) return none;
    if (kind == CellKind::text) return heading.is_time() ? hinted : none;  // the message will then show the cell
    const bool varies = sample_.count_distinct({column}) > 1;
    if (kind == CellKind::date && heading.is_time()) return varies ? headed_dates : constant_headed_dates;
    if (kind == CellKind::date) return varies ? dates : constant_dates;
    const bool beside_date = kind == CellKind::time_of_day && std::ranges::count(sample_.kinds, CellKind::date) > 0;
    if (heading.is_time() && !beside_date) return varies ? headed : constant_headed;
    return kind == CellKind::time_of_day ? times_of_day : likeness_of_numbers(column);
  }

  [[nodiscard]] TimeLikeness likeness_of_numbers(std::size_t column) const {
    using enum TimeLikeness;
    const auto& heading = headings_[column];
    if (heading.mentions_memory() || heading.bytes_per_unit() || !runs_one_way(column)) return none;
    if (heading.mentions_time()) return hinted;
    const bool headed_otherwise =
        sample_.header_width > 0 && (sample_.headings[column].empty() || heading.measure() != Measure::unknown);
    if (headed_otherwise || taken_.size() == 1) return none;
    if (column == 0) return first_column;
    const auto unix_time = [](const Number& number) { return is_recent_unix_time(seconds_by_magnitude(number.value)); };
    return sample_.header_width == 0 && std::ranges::all_of(sample_.numbers_in(column), unix_time) ? unix_times : none;
  }

  /// Dates on lines of their own time the rows, unless those have dates too. In `ps` and `top`, TIME is CPU time.
  [[nodiscard]] bool is_timed_by_date_lines() const {
    return options_.time_column.empty() && !sample_.data.front().date_above.empty() &&
           std::ranges::count(sample_.kinds, CellKind::date) == 0;
  }

  Result<std::size_t> choose_time_column() {
    if (!options_.time_column.empty()) return take_column(options_.time_column, "--time-column");
    std::vector<TimeLikeness> ranks(taken_.size());
    for (std::size_t column = 0; column < ranks.size(); ++column) ranks[column] = time_likeness(column);
    const std::size_t best = std::ranges::max_element(ranks) - ranks.begin();
    if (ranks[best] == TimeLikeness::none) {
      return fail("no column of times among {}; name it with --time-column, or give the rows' spacing with --interval",
                  sample_.list_all());
    }
    if (ranks[best] == TimeLikeness::unix_times ||
        (ranks[best] == TimeLikeness::first_column && sample_.header_width > 0)) {
      layout_.notes.push_back(fmt::format("took {} as the time (--time-column)", quote_cell(sample_.name_of(best))));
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
    if (is_timed_by_date_lines()) {
      layout_.time = TimeColumn{.stamps = parse_stamp(sample_.data.front().date_above).has_value()};
      return {};
    }
    const auto column = choose_time_column();
    if (!column) return tl::unexpected(column.error());
    auto& time = layout_.time.emplace(TimeColumn{.index = *column, .seconds_per_unit = options_.seconds_per_unit});
    time.stamps = sample_.kinds[*column] != CellKind::number;
    time.headed_date = headings_[*column].is_date();
    if (!time.seconds_per_unit) time.seconds_per_unit = Heading(sample_.units[*column]).seconds_per_unit();
    if (!time.seconds_per_unit) time.seconds_per_unit = headings_[*column].seconds_per_unit();
    if (const auto numbers = sample_.numbers_in(*column);
        !options_.seconds_per_unit && time.seconds_per_unit.value_or(1) != 1 && !time.stamps &&
        std::ranges::all_of(numbers, is_recent_unix_time, &Number::value)) {
      return fail("line {}: {} looks like Unix seconds, but stands under {}; give --time-unit",
                  sample_.data.front().line, quote_cell(sample_.data.front()[*column]),
                  quote_cell(sample_.name_of(*column)));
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
    layout_.values.push_back({column, sample_.name_of(column), unit, sample_.kinds[column] == CellKind::empty});
  }

  Result<void> find_values() {
    if (!layout_.values.empty()) return {};
    const auto columns = find_memory_columns(sample_, taken_, layout_.notes);
    if (!columns) return tl::unexpected(columns.error());
    for (const auto column : *columns) add_value(column);
    return {};
  }

  void find_names() {
    const auto rows = sample_.data.size();
    std::vector<std::size_t> key;
    const auto time = layout_.time ? layout_.time->index : std::nullopt;
    if (time) key = {*time, layout_.time->time_of_day.value_or(*time)};
    const auto add_if_it_parts_rows = [&](std::size_t column) {
      const auto before = sample_.count_distinct(key, !time);
      key.push_back(column);
      if (layout_.time && sample_.count_distinct(key, !time) > before + rows / 10)
        layout_.names.push_back({column, false});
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
                  (sample_.count_distinct({column}) > rows / 2 + 1 || std::ranges::any_of(sample_.data, blank)))) {
        doubtful.push_back(column);
      } else {
        layout_.names.push_back({column, heading.is_name(), heading.is_metric()});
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
