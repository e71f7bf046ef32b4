#pragma once

// The JSON that Prometheus answers a range query with.

#include <deque>
#include <iosfwd>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "agent/series/recording.h"

namespace memscout::series {

using Labels = std::map<std::string, std::string>;

/// Empty if there is no such label, as in PromQL.
std::string label_value(const Labels& labels, const std::string& name);

struct LabelledSeries {
  Labels labels;
  std::deque<Point> points;
};

/// Of a server's warnings, only so many are kept.
inline constexpr std::size_t kMostWarnings = 10;

struct Matrix {
  std::deque<LabelledSeries> series;
  std::size_t missing_values = 0;
  std::string result_type;  ///< Empty if the JSON is no answer to a query.
  std::vector<std::string> warnings;
};

/// Several answers may follow one another.
Result<Matrix> read_matrix(std::istream& stream);
Result<Matrix> read_matrix(std::string_view answer);

}  // namespace memscout::series
