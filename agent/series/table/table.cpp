// Reads a table from its lines: samples the first rows, finds their layout, and streams the rest.

#include <functional>

#include "agent/series/formats.h"
#include "agent/series/table/dialect.h"
#include "agent/series/table/json_rows.h"
#include "agent/series/table/table_reader.h"

namespace memscout::series {
namespace {

constexpr std::size_t kSampleRows = 300;
constexpr std::size_t kSampleCells = 100'000;

class Table {
 public:
  Table(const ReadOptions& options, char separator, bool from_grafana)
      : options_(options), separator_(separator), from_grafana_(from_grafana) {}

  Result<void> take(const Row& row) {
    if (reader_) return reader_->read(row);
    first_rows_.push_back(row);
    first_cells_ += row.cells.size();
    return first_rows_.size() < kSampleRows && first_cells_ < kSampleCells ? Result<void>() : start();
  }

  Result<Recording> finish() {
    return (reader_ ? Result<void>() : start()).and_then([this] { return reader_->finish(); });
  }

 private:
  Result<void> start() {
    auto zones = Zones::with_default(options_.time_zone);
    if (!zones) return tl::unexpected(zones.error());
    auto sample = sample_table(std::move(first_rows_));
    if (!sample) return tl::unexpected(sample.error());
    sample->from_grafana = from_grafana_;
    auto layout = find_layout(*sample, options_);
    if (!layout) return tl::unexpected(layout.error());

    reader_.emplace(std::move(*layout), std::move(*zones), options_, separator_);
    for (const auto& row : sample->data) {
      if (auto read = reader_->read(row); !read) return read;
    }
    return {};
  }

  const ReadOptions& options_;
  char separator_;
  bool from_grafana_;
  std::vector<Row> first_rows_;
  std::size_t first_cells_ = 0;
  std::optional<TableReader> reader_;
};

/// Hands `rows` every line with the date above it, which is empty unless the file is `dated` by lines of their own.
template <typename Rows>
Result<void> feed_lines(Input& input, bool dated, Rows& rows) {
  std::string date;
  return read_lines(input, [&](const Line& line) -> Result<void> {
    const auto new_date = dated ? date_alone_in(line.text) : std::nullopt;
    if (!new_date) return rows.feed(line, date);
    date = *new_date;
    return {};
  });
}

}  // namespace

Result<Recording> read_table(Input& input, const ReadOptions& options) {
  auto lines = first_lines(input);
  const bool dated = has_date_lines(lines);
  if (dated) std::erase_if(lines, [](const Line& line) { return date_alone_in(line.text).has_value(); });
  const char separator = options.separator ? *options.separator : find_separator(lines);

  Table table(options, separator, is_from_grafana(lines));
  RowSplitter rows(separator, std::bind_front(&Table::take, &table));
  return feed_lines(input, dated, rows).and_then([&] { return rows.finish(); }).and_then([&] {
    return table.finish();
  });
}

Result<Recording> read_json_lines(Input& input, const ReadOptions& options) {
  const auto lines = first_lines(input);
  const bool dated = has_date_lines(lines);
  Table table(options, ',', false);
  JsonRows rows(lines, options.skip_bad_rows, std::bind_front(&Table::take, &table));
  auto recording = feed_lines(input, dated, rows).and_then([&] { return table.finish(); });
  if (recording) rows.add_notes(recording->notes);
  return recording;
}

}  // namespace memscout::series
