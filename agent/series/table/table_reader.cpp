#include "agent/series/table/table_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "agent/series/formats.h"
#include "agent/series/table/headings.h"

namespace memscout::series {
namespace {

/// A number that loses a digit shrinks tenfold, which leaves room for the series' own movement.
constexpr double kShareLeftOfACutNumber = 0.2;

}  // namespace

void TableReader::Skipped::add(std::size_t line, std::string_view cell) {
  if (count++ == 0) first = fmt::format("line {}: {}", line, quote_cell(cell));
}

void TableReader::Skipped::note(std::string_view what, std::vector<std::string>& notes) const {
  if (count == 0) return;
  notes.push_back(
      fmt::format("skipped {} {} (first on {})", count, fmt::format(fmt::runtime(what), count == 1 ? "" : "s"), first));
}

TableReader::TableReader(Layout layout, Zones zones, const ReadOptions& options, char separator)
    : layout_(std::move(layout)), options_(options), separator_(separator) {
  if (layout_.time) times_.emplace(*layout_.time, std::move(zones));
}

Result<void> TableReader::read(const Row& row) {
  if (std::ranges::count(layout_.header, row.cells, &Row::cells) > 0) return {};
  if (starts_another_table(row)) return fail_second_table(row.line);
  if (row.comment || !measures_memory(row)) return {};

  const bool lost_cells = std::exchange(last_width_, row.cells.size()) > row.cells.size() && !row.ended;
  const auto read = lost_cells ? Result<void>() : read_data(row);
  if (lost_cells || (!read && !row.ended && readings_ > 0)) {
    cut_line_ = row.line;
  } else if (!read && options_.skip_bad_rows) {
    bad_rows_.add(row.line,
                  fmt::to_string(fmt::join(row.cells, std::string(1, separator_ == kWideGap ? ' ' : separator_))));
  } else if (!read) {
    return fail("line {}: {}; --skip-bad-rows leaves such rows out", row.line, read.error().message);
  }
  return check_size(groups_.size() * layout_.values.size(), readings_);
}

Result<Recording> TableReader::finish() {
  Recording recording{.notes = layout_.notes};
  auto settled = marks_.settle(options_.decimal_mark, separator_);
  if (settled) settled = orders_.settle(options_.date_order, recording.notes);
  if (!settled) return tl::unexpected(settled.error());

  const auto telling = telling_names();
  for (auto& group : groups_) {
    for (std::size_t value = 0; value < layout_.values.size(); ++value) {
      recording.series.push_back(std::move(group.series[value]));
      recording.series.back().name = series_name(group, telling, layout_.values[value]);
    }
  }
  if (layout_.raw_bytes) take_as_raw_bytes(recording);
  if (times_) times_->finish(recording);
  timeless_rows_.note("row{} without a time", recording.notes);
  missing_values_.note("cell{} without a value", recording.notes);
  other_metrics_.note("row{} of what is not memory in use, which --column keeps", recording.notes);
  bad_rows_.note("bad row{}", recording.notes);
  if (cut_line_)
    recording.notes.push_back(fmt::format("line {} is the last and looks cut short, so it was left out", *cut_line_));
  return recording;
}

bool TableReader::starts_another_table(const Row& row) const {
  if (layout_.header.empty() || row.cells.size() < 2 || !row.ended) return false;
  const auto& header = layout_.header.front();
  const auto time = layout_.time ? layout_.time->index : std::nullopt;
  // Its heading for the time is the same, wherever it now stands; or else its first.
  const auto heading = header[time.value_or(0)];
  if (heading.empty() || row.comment != header.comment || std::ranges::count(row.cells, heading) == 0) return false;
  return std::ranges::all_of(row.cells, [](const auto& cell) { return kind_of_cell(cell) == CellKind::text; });
}

bool TableReader::measures_memory(const Row& row) {
  const auto column = std::ranges::find(layout_.names, true, &NameColumn::metric);
  if (column == layout_.names.end() || !options_.value_columns.empty()) return true;
  const auto metric = row[column->index];
  if (metric_is_memory_.size() > kMaxSeries) metric_is_memory_.clear();
  const auto [known, is_new] = metric_is_memory_.try_emplace(std::string(metric));
  if (is_new) known->second = could_be_memory_in_use(Heading(metric).measure());
  if (!known->second) other_metrics_.add(row.line, metric);
  return known->second;
}

Result<void> TableReader::read_data(const Row& row) {
  std::optional<RowTime> time;
  const auto time_cell = times_ ? times_->cell_of(row) : std::string_view();
  if (times_) {
    auto read = times_->read(row);
    if (!read) return tl::unexpected(read.error());
    time = std::move(*read);
    // Totals and footers have words where the time would be.
    const bool footer = row.cells.size() == 1;
    if (!time && (footer || time_cell.find_first_of("0123456789") == std::string_view::npos || is_missing(time_cell))) {
      timeless_rows_.add(row.line, time_cell);
      return {};
    }
    if (!time) return fail("{} is not a time or a date with its year (--time-column)", quote_cell(time_cell));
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
    if (time->stamp) orders_.observe(*time->stamp, (*stored)->seconds, row.line, time_cell);
    if (time->number) marks_.observe(*time->number, (*stored)->seconds, false, row.line, time_cell);
  }
  return {};
}

Result<Point*> TableReader::read_value(const Row& row, RowGroup& group, std::size_t value, double seconds) {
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
    return fail("{} under {} is not a memory size{}", quote_cell(cell), quote_cell(column.name),
                unit_text == "%" ? " (--unit percent)" : "");
  }
  if (!is_size || number->value < 0) {  // -1 is how some tools say "no reading"
    missing_values_.add(row.line, cell);
    return nullptr;
  }
  auto& series = group.series[value];
  const double bytes = number->value * unit.value_or(1);
  const bool ends_the_file = !row.ended && column.index + 1 == row.cells.size();
  if (ends_the_file && !series.points.empty() && bytes < kShareLeftOfACutNumber * series.points.back().bytes) {
    cut_line_ = row.line;
    return nullptr;
  }

  ++readings_;
  series.unit_known &= unit.has_value();
  if (const auto limit = limit_after(*number); limit && *limit < kMaxReadingBytes && row.ended)
    series.limit = static_cast<Bytes>(*limit);
  auto& point = series.points.emplace_back(Point{seconds, bytes});
  marks_.observe(*number, point.bytes, unit && *unit <= kKiB, row.line, cell);
  return &point;
}

std::optional<double> TableReader::unit_named(std::string_view text) {
  if (text == "%") return options_.bytes_per_percent;
  // One cell's unit is nearly always that of the one before.
  if (text != last_unit_.first) last_unit_ = {std::string(text), file_bytes_per_unit(text)};
  return last_unit_.second;
}

TableReader::RowGroup& TableReader::group_of(const Row& row) {
  key_.clear();
  for (const auto& column : layout_.names) key_.append(row[column.index]).push_back('\0');
  auto& group = groups_by_key_[key_];
  if (group != nullptr) return *group;

  group = &groups_.emplace_back(RowGroup{.series = std::vector<Series>(layout_.values.size())});
  for (const auto& column : layout_.names) {
    const auto& name = group->names.emplace_back(row[column.index]);
    // A workload's name has no underscore or blank, and never gives a unit.
    if (group->bytes_per_unit || (!column.metric && name.find_first_of("_ (") == std::string::npos)) continue;
    if (const Heading measure(name); measure.mentions_memory()) group->bytes_per_unit = measure.bytes_per_unit();
  }
  return *group;
}

std::vector<std::size_t> TableReader::telling_names() const {
  std::vector<std::size_t> telling;
  for (std::size_t name = 0; name < layout_.names.size(); ++name) {
    const auto differs = [&](const RowGroup& group) { return group.names[name] != groups_.front().names[name]; };
    if (layout_.names[name].certain || std::ranges::any_of(groups_, differs)) telling.push_back(name);
  }
  return telling;
}

std::string TableReader::series_name(const RowGroup& group, const std::vector<std::size_t>& telling,
                                     const ValueColumn& column) const {
  std::vector<std::string_view> parts;
  for (const auto name : telling) {
    if (!group.names[name].empty()) parts.emplace_back(group.names[name]);
  }
  if (parts.empty()) return column.name;
  const bool several = std::ranges::count(layout_.values, false, &ValueColumn::unseen) > 1;
  return fmt::format("{}{}", fmt::join(parts, "/"), several || column.unseen ? " " + column.name : "");
}

}  // namespace memscout::series
