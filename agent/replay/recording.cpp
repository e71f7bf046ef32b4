#include "agent/replay/recording.h"

#include <algorithm>
#include <cmath>

#include "agent/replay/cells.h"
#include "agent/replay/formats.h"
#include "memscout/text.h"

namespace memscout::replay {
namespace {

/// A table can start with a bracket too, as in "[2025-01-31 12:00:00],1024".
bool looks_like_json(std::string_view head) {
  head = trim(head);
  while (head.starts_with("//")) head = trim(head.substr(std::min(head.find('\n'), head.size())));
  if (head.starts_with('[')) head = trim(head.substr(1));
  return head.starts_with('{') || head.starts_with(']') || head.starts_with('[');
}

/// Puts the oldest first, and keeps the first reading of each time.
Result<void> put_in_order(Series& series, std::vector<std::string>& notes) {
  auto& points = series.points;
  if (points.front().seconds > points.back().seconds) std::ranges::reverse(points);
  if (!std::ranges::is_sorted(points, {}, &Point::seconds)) std::ranges::stable_sort(points, {}, &Point::seconds);

  std::size_t differing = 0;
  std::size_t far_apart = 0;
  double example_seconds = 0;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const auto &before = points[i - 1], &point = points[i];
    if (point.seconds != before.seconds || point.bytes == before.bytes) continue;
    if (differing++ == 0) example_seconds = point.seconds;
    if (std::abs(point.bytes - before.bytes) > 0.05 * std::max(point.bytes, before.bytes)) ++far_apart;
  }
  if (far_apart * 4 > points.size()) {
    return fail(
        "{} has several values for the same times, such as {}, so it mixes series; name the column that tells them "
        "apart with --name-column, or a finer time with --time-column",
        quote_cell(series.name), example_seconds);
  }
  if (differing > 0) {
    notes.push_back(
        fmt::format("{} has {} more value{} for times it already had, and the first were kept (--name-column)",
                    quote_cell(series.name), differing, differing == 1 ? "" : "s"));
  }
  points.erase(std::ranges::unique(points, {}, &Point::seconds).begin(), points.end());
  return {};
}

Result<Recording> tidy_recording(Recording recording) {
  std::erase_if(recording.series, [](const Series& series) { return series.points.empty(); });
  if (recording.series.empty()) {
    return fail("no row has both a time and a memory size{}",
                recording.notes.empty() ? "" : ": " + recording.notes.back());
  }
  double largest_bytes = 0;
  for (auto& series : recording.series) {
    if (auto ordered = put_in_order(series, recording.notes); !ordered) return tl::unexpected(ordered.error());
    series.name = printable(series.name);
    largest_bytes = std::max(largest_bytes, std::ranges::max(series.points, {}, &Point::bytes).bytes);
  }
  if (largest_bytes < kMiB) {
    recording.notes.push_back(fmt::format(
        "the largest value is only {}; if the file counts in another unit, give --unit", format_bytes(largest_bytes)));
  }
  return recording;
}

}  // namespace

Result<Recording> read_recording(const std::string& path, const ReadOptions& options) {
  return Input::open(path)
      .and_then([&options](Input input) -> Result<Recording> {
        if (trim(input.head()).starts_with("<!") || trim(input.head()).starts_with("<html")) {
          return fail("it is a web page, perhaps a login form, and not an export");
        }
        return looks_like_json(input.head()) ? read_prometheus(input, options) : read_table(input, options);
      })
      .and_then(tidy_recording)
      .map_error([&path](Error error) {
        error.message = fmt::format("{}: {}", path == "-" ? "standard input" : path, error.message);
        return error;
      });
}

}  // namespace memscout::replay
