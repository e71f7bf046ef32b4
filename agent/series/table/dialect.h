#pragma once
// How a table's lines are written, as far as its first ones show.

#include <span>

#include "agent/series/lines.h"

namespace memscout::series {

/// The one that a `sep=` line names, or else the one that splits the lines most evenly.
char find_separator(std::span<const Line> lines);

/// Whether a loop wrote the date on a line of its own before each reading.
bool has_date_lines(std::span<const Line> lines);

/// Grafana quotes its headings, and calls the first "Time".
bool is_from_grafana(std::span<const Line> lines);

}  // namespace memscout::series
