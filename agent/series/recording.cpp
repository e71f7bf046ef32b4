#include "agent/series/recording.h"

#include <algorithm>
#include <cmath>

#include "agent/base/text.h"
#include "agent/series/formats.h"
#include "agent/series/table/cells.h"

namespace memscout::series {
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

/// "'cart'", or "'cart' and 2 more".
std::string first_and_count(const std::vector<std::string>& names) {
  return quote_cell(names.front()) + (names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "");
}

Result<Recording> tidy_recording(Recording recording) {
  std::vector<std::string> empty;
  std::vector<std::string> tiny;
  for (auto& series : recording.series) {
    series.name = printable(series.name);
    if (series.points.empty()) {
      empty.push_back(series.name);
      continue;
    }
    if (auto ordered = put_in_order(series, recording.notes); !ordered) return tl::unexpected(ordered.error());
    if (std::ranges::max(series.points, {}, &Point::bytes).bytes < kMiB) tiny.push_back(series.name);
  }
  if (empty.size() == recording.series.size()) {
    return fail("no row has both a time and a memory size{}",
                recording.notes.empty() ? "" : ": " + recording.notes.back());
  }
  std::erase_if(recording.series, [](const Series& series) { return series.points.empty(); });
  if (!empty.empty()) recording.notes.push_back(fmt::format("left out {}, with no values", first_and_count(empty)));
  if (!tiny.empty()) {
    recording.notes.push_back(
        fmt::format("all values of {} are below 1 MiB; if they are not bytes, give --unit", first_and_count(tiny)));
  }
  return recording;
}

Result<Recording> read_any_format(Input input, const ReadOptions& options) {
  const auto head = trim(input.head());
  if (head.starts_with("<!") || head.starts_with("<html"))
    return fail("it is a web page, perhaps a login form, and not an export");
  if (head.starts_with("```json")) return fail("line 1 is a Markdown code fence; remove it and the one at the end");
  return looks_like_json(head) ? read_prometheus(input, options) : read_table(input, options);
}

}  // namespace

Result<Recording> read_recording(const std::string& path, const ReadOptions& options) {
  return Input::open(path)
      .and_then([&options](Input input) { return read_any_format(std::move(input), options); })
      .and_then(tidy_recording)
      .map_error([&path](Error error) {
        error.message = fmt::format("{}: {}", path == "-" ? "standard input" : path, error.message);
        return error;
      });
}

}  // namespace memscout::series
