#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/series/table/rows.h"

namespace memscout::series {

/// Whether lines hold an object each, other than a series from Prometheus.
bool are_json_lines(std::span<const Line> lines);

/// Makes a header of the keys of JSON Lines, and a row of each object. Nested keys are joined, as in "memory.rss".
class JsonRows {
 public:
  /// The columns are the keys in `first_lines`.
  JsonRows(std::span<const Line> first_lines, bool skip_bad_lines, RowTaker take);

  Result<void> feed(const Line& line, std::string_view date_above);
  void add_notes(std::vector<std::string>& notes) const;

 private:
  std::map<std::string, std::size_t> columns_;
  std::optional<Row> header_;  ///< Until it has been passed on.
  bool skip_bad_lines_;
  RowTaker take_;
  std::size_t bad_lines_ = 0;
  std::size_t first_bad_line_ = 0;
  std::optional<std::string> late_key_;
};

}  // namespace memscout::series
