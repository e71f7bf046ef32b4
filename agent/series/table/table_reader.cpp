#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "agent/series/formats.h"
#include "agent/series/table/headings.h"
#include "agent/series/table/layout.h"
#include "agent/series/table/row_times.h"
#include "agent/series/table/spelling.h"

namespace memscout::series {
namespace {

constexpr std::size_t kSampleRows = 300;
constexpr std::size_t kSampleCells = 100'000;

/// Counts what was skipped for one reason, to say it once.
struct Skipped {
  std::size_t count = 0;
  std::string first;

  void add(std::size_t line, std::string_view cell) {
    if (count++ == 0) first = fmt::format("line {}: {}", line, quote_cell(cell));
  }
  void note(std::string_view what, std::vector<std::string>& notes) const {
    if (count > 0)
      notes.push_back(fmt::format("skipped {} {} (first on {})", count,
                                  fmt::format(fmt::runtime(what), count == 1 ? "" : "s"), first));
  }
};

/// The rows that agree in every name column, with one series for each value column.
struct RowGroup {
  std::vector<std::string> names;
  std::vector<std::deque<Point>> points;
  std::optional<double> bytes_per_unit;  ///< From a name such as "rss_kb".
  std::size_t rows = 0;
};

class TableReader {
 public:
  TableReader(Layout layout, const ReadOptions& options, char separator)
      : layout_(std::move(layout)), options_(options), separator_(separator) {
    if (layout_.time) times_.emplace(*layout_.time);
  }

  Result<void> read(const Row& row) {
    if (row.comment) return {};
    if (auto read = read_data(row); !read) {
      if (!options_.skip_bad_rows) {
        return fail("line {}: {}; --skip-bad-rows leaves such rows out", row.line, read.error().message);
      }
      bad_rows_.add(row.line, fmt::to_string(fmt::join(row.cells, std::string(1, separator_))));
    }
    return check_size(groups_.size() * layout_.values.size(), readings_);
  }

  Result<Recording> finish() {
    Recording recording{.notes = layout_.notes};
    auto settled = marks_.settle(options_.decimal_mark, separator_);
    if (settled) settled = orders_.settle(options_.date_order, recording.notes);
    if (!settled) return tl::unexpected(settled.error());
    const auto telling = telling_names();
    for (auto& group : groups_) {
      for (std::size_t value = 0; value < layout_.values.size(); ++value) {
        recording.series.push_back(
            {series_name(group, telling, layout_.values[value]), std::move(group.points[value])});
      }
    }
    if (times_) times_->convert_spreadsheet_dates(recording);
    timeless_rows_.note("row{} without a time", recording.notes);
    missing_values_.note("cell{} without a value", recording.notes);
    bad_rows_.note("bad row{}", recording.notes);
    return recording;
  }

 private:
  Result<void> read_data(const Row& row) {
    std::optional<RowTime> time;
    if (times_) {
      time = times_->read(row);
      // Totals, footers and repeated headers have words where the time would be.
      const auto cell = row[layout_.time->index];
      const bool footer = row.cells.size() == 1;
      if (!time && (footer || cell.find_first_of("0123456789") == std::string_view::npos || is_missing(cell))) {
        timeless_rows_.add(row.line, cell);
        return {};
      }
      if (!time) return fail("{} is not a time or a date with its year (--time-column)", quote_cell(cell));
    }
    if (layout_.width > 0 && row.cells.size() > layout_.width && parse_number(row[layout_.width])) {
      return fail("{} cells under {} headings; quote numbers that contain the separator, or give --separator",
                  row.cells.size(), layout_.width);
    }
    auto& group = group_of(row);
    const double seconds = time ? time->seconds : static_cast<double>(group.rows) * options_.interval->count();
    ++group.rows;
    for (std::size_t value = 0; value < layout_.values.size(); ++value) {
      const auto stored = read_value(row, group, value, seconds);
      if (!stored) return tl::unexpected(stored.error());
      if (*stored == nullptr || !time) continue;
      const auto cell = row[layout_.time->index];
      if (time->stamp) orders_.observe(*time->stamp, (*stored)->seconds, row.line, cell);
      if (time->number) marks_.observe(*time->number, (*stored)->seconds, false, row.line, cell);
    }
    return {};
  }

  /// The point that was stored, or null where the cell has no value.
  Result<Point*> read_value(const Row& row, RowGroup& group, std::size_t value, double seconds) {
    const auto& column = layout_.values[value];
    const auto cell = row[column.index];
    if (cell.empty()) return nullptr;
    const auto number = parse_number(cell);
    auto unit = column.bytes_per_unit ? column.bytes_per_unit : group.bytes_per_unit;
    auto unit_text = number ? number->unit : std::string_view();
    if (unit_text.empty() && layout_.unit_column) unit_text = row[*layout_.unit_column];
    if (!unit_text.empty()) unit = unit_named(unit_text);
    const bool is_size = number && (unit || unit_text.empty()) && number->value * unit.value_or(1) < kMaxReadingBytes;
    if (!is_size && !is_missing(cell) && !column.unseen) {
      return fail("{} under {} is not a memory size", quote_cell(cell), quote_cell(column.name));
    }
    if (!is_size || number->value < 0) {  // -1 is how some tools say "no reading"
      missing_values_.add(row.line, cell);
      return nullptr;
    }
    ++readings_;
    auto& point = group.points[value].emplace_back(Point{seconds, number->value * unit.value_or(1)});
    marks_.observe(*number, point.bytes, unit && *unit <= kKiB, row.line, cell);
    return &point;
  }

  /// One cell's unit is nearly always that of the one before.
  std::optional<double> unit_named(std::string_view text) {
    if (text != last_unit_.first) last_unit_ = {std::string(text), file_bytes_per_unit(text)};
    return last_unit_.second;
  }

  RowGroup& group_of(const Row& row) {
    key_.clear();
    for (const auto& column : layout_.names) key_.append(row[column.index]).push_back('\0');
    auto& group = groups_by_key_[key_];
    if (group != nullptr) return *group;
    group = &groups_.emplace_back(RowGroup{.points = std::vector<std::deque<Point>>(layout_.values.size())});
    for (const auto& column : layout_.names) {
      const Heading name(group->names.emplace_back(row[column.index]));
      if (name.mentions_memory() && !group->bytes_per_unit) group->bytes_per_unit = name.bytes_per_unit();
    }
    return *group;
  }

  /// The positions of the name columns that are worth showing.
  [[nodiscard]] std::vector<std::size_t> telling_names() const {
    std::vector<std::size_t> telling;
    for (std::size_t name = 0; name < layout_.names.size(); ++name) {
      const auto differs = [&](const RowGroup& group) { return group.names[name] != groups_.front().names[name]; };
      if (layout_.names[name].certain || std::ranges::any_of(groups_, differs)) telling.push_back(name);
    }
    return telling;
  }

  [[nodiscard]] std::string series_name(const RowGroup& group, const std::vector<std::size_t>& telling,
                                        const ValueColumn& column) const {
    std::vector<std::string_view> parts;
    for (const auto name : telling) {
      if (!group.names[name].empty()) parts.emplace_back(group.names[name]);
    }
    if (parts.empty()) return column.name;
    const bool several = std::ranges::count(layout_.values, false, &ValueColumn::unseen) > 1;
    return fmt::format("{}{}", fmt::join(parts, "/"), several || column.unseen ? " " + column.name : "");
  }

  Layout layout_;
  const ReadOptions& options_;
  char separator_;
  std::optional<RowTimes> times_;
  std::deque<RowGroup> groups_;
  std::unordered_map<std::string, RowGroup*> groups_by_key_;
  std::string key_;  ///< Kept to save an allocation on each row.
  std::pair<std::string, std::optional<double>> last_unit_;
  std::size_t readings_ = 0;
  DecimalMarks marks_;
  DateOrders orders_;
  Skipped timeless_rows_;
  Skipped missing_values_;
  Skipped bad_rows_;
};

}  // namespace

Result<Recording> read_table(Input& input, const ReadOptions& options) {
  const char separator = options.separator ? *options.separator : find_separator(input.head());
  std::vector<Row> first_rows;
  std::size_t first_cells = 0;
  std::optional<TableReader> reader;
  const auto start = [&]() -> Result<void> {
    const auto sample = sample_table(std::move(first_rows));
    auto layout = find_layout(sample, options);
    if (!layout) return tl::unexpected(layout.error());
    reader.emplace(std::move(*layout), options, separator);
    for (const auto& row : sample.data) {
      if (auto read = reader->read(row); !read) return read;
    }
    return {};
  };
  auto read = read_rows(input, separator, [&](const Row& row) -> Result<void> {
    if (reader) return reader->read(row);
    first_rows.push_back(row);
    first_cells += row.cells.size();
    return first_rows.size() < kSampleRows && first_cells < kSampleCells ? Result<void>() : start();
  });
  if (read && !reader) read = start();
  return read.and_then([&reader] { return reader->finish(); });
}

}  // namespace memscout::series
