#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/series/table/layout.h"
#include "agent/series/table/row_times.h"
#include "agent/series/table/spelling.h"

namespace memscout::series {

/// Turns the rows of a table whose layout is known into series.
class TableReader {
 public:
  TableReader(Layout layout, Zones zones, const ReadOptions& options, char separator);

  Result<void> read(const Row& row);
  Result<Recording> finish();

 private:
  /// Counts what was skipped for one reason, to say it once.
  struct Skipped {
    std::size_t count = 0;
    std::string first;

    void add(std::size_t line, std::string_view cell);
    void note(std::string_view what, std::vector<std::string>& notes) const;
  };

  /// The rows that agree in every name column, with one series for each value column.
  struct RowGroup {
    std::vector<std::string> names;
    std::vector<Series> series;
    std::optional<double> bytes_per_unit;  ///< From a name such as "rss_kb".
    std::size_t rows = 0;
  };

  [[nodiscard]] bool starts_another_table(const Row& row) const;
  /// Whether its cell in a column of metrics, if there is one, could be memory in use.
  bool measures_memory(const Row& row);
  Result<void> read_data(const Row& row);
  /// The point that was stored, or null where the cell has no value.
  Result<Point*> read_value(const Row& row, RowGroup& group, std::size_t value, double seconds);
  std::optional<double> unit_named(std::string_view text);
  RowGroup& group_of(const Row& row);
  /// The positions of the name columns that are worth showing.
  [[nodiscard]] std::vector<std::size_t> telling_names() const;
  [[nodiscard]] std::string series_name(const RowGroup& group, const std::vector<std::size_t>& telling,
                                        const ValueColumn& column) const;

  Layout layout_;
  const ReadOptions& options_;
  char separator_;
  std::optional<RowTimes> times_;
  std::deque<RowGroup> groups_;
  std::unordered_map<std::string, RowGroup*> groups_by_key_;
  std::unordered_map<std::string, bool> metric_is_memory_;
  std::string key_;  ///< Kept to save an allocation on each row.
  std::pair<std::string, std::optional<double>> last_unit_;
  std::size_t last_width_ = 0;
  std::size_t readings_ = 0;
  DecimalMarks marks_;
  DateOrders orders_;
  Skipped timeless_rows_;
  Skipped other_metrics_;
  Skipped missing_values_;
  Skipped bad_rows_;
  std::optional<std::size_t> cut_line_;
};

}  // namespace memscout::series
