#pragma once
// The reader of each format. They leave series in the file's order of rows; read_recording() tidies them.

#include "agent/series/input.h"
#include "agent/series/recording.h"

namespace memscout::series {

/// CSV, TSV and the like: a column for each series, a row for each reading, or both.
Result<Recording> read_table(Input& input, const ReadOptions& options);

/// An object on each line, read as a table with a column for each key.
Result<Recording> read_json_lines(Input& input, const ReadOptions& options);

/// The answer of Prometheus's `query_range`, or what `promtool query range -o json` prints.
Result<Recording> read_prometheus(Input& input, const ReadOptions& options);

/// Prometheus and Grafana hold bytes, unless the query divides them: that leaves numbers below this.
inline constexpr double kLeastRawBytes = kMiB;

/// For the export of such a tool: its plain numbers are bytes if any of them is that large.
void take_as_raw_bytes(Recording& recording);

/// No memory is this large, and sums of such sizes still fit 64 bits.
inline constexpr double kMaxReadingBytes = 0x1p60;

/// Seconds for a time without a unit: Unix time in ms, us or ns is told by its size.
constexpr double seconds_by_magnitude(double time) {
  return time >= 1e17 ? time / 1e9 : time >= 1e14 ? time / 1e6 : time >= 1e11 ? time / 1e3 : time;
}

inline Result<void> check_size(std::size_t series, std::size_t readings) {
  if (series > kMaxSeries) return fail("it has more than {} series; export fewer", kMaxSeries);
  if (readings > kMaxReadings) {
    return fail("it has more than {} readings; export a shorter range, a coarser step or fewer series", kMaxReadings);
  }
  return {};
}

}  // namespace memscout::series
