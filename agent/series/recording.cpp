#include "agent/series/recording.h"

#include <algorithm>
#include <array>

#include "agent/base/text.h"
#include "agent/series/formats.h"
#include "agent/series/order.h"
#include "agent/series/table/cells.h"
#include "agent/series/table/json_rows.h"

namespace memscout::series {
namespace {

/// A table can start with a bracket too, as in "[2025-01-31 12:00:00],1024".
bool looks_like_json(std::string_view head) {
  head = trim(head);
  while (head.starts_with("//")) head = trim(head.substr(std::min(head.find('\n'), head.size())));
  if (head.starts_with('[')) head = trim(head.substr(1));
  return head.starts_with('{') || head.starts_with(']') || head.starts_with('[');
}

/// A file that cannot be read, known by how it starts and a text near that.
struct ForeignFormat {
  std::string_view start;
  std::string_view mark;
  std::string_view advice;
};

constexpr std::array<ForeignFormat, 8> kForeignFormats{{
    {"<!", "", "it is a web page, perhaps a login form, and not an export"},
    {"<html", "", "it is a web page, perhaps a login form, and not an export"},
    {"<?xml", "", "it is XML; have the tool save it as CSV"},
    {"```json", "", "line 1 is a Markdown code fence; remove it and the one at the end"},
    {"Linux ", " CPU)",
     "it is a report of pidstat or sar, with a time in each heading; log the date and `ps -o rss= -p PID` in a loop "
     "instead, and give --unit KiB"},
    {"CMDLINE ", "\nMEM ",
     "it is from mprof, and has no headings; pass it through `grep ^MEM` and give --column 2 --time-column 3 --unit "
     "MiB"},
    {"", "--memory--", "it is from vmstat, which has no column for memory in use; log a process's RSS instead"},
    {"", " buff/cache ",
     "it is from free, whose rows do not line up with its headings; keep the date and the `used` column of each Mem: "
     "row, and give --unit"},
}};

std::optional<std::string_view> advice_on_foreign_format(std::string_view head) {
  constexpr std::size_t kNearTheStart = 512;
  const auto start = trim(head).substr(0, kNearTheStart);
  for (const auto& format : kForeignFormats) {
    if (start.starts_with(format.start) && start.find(format.mark) != std::string_view::npos) return format.advice;
  }
  return std::nullopt;
}

Result<Recording> tidy_recording(Recording recording) {
  std::vector<std::string> empty;
  std::vector<std::string> zeros;
  for (auto& series : recording.series) {
    series.name = printable(series.name);
    if (peak_of(series) == 0) {
      (series.points.empty() ? empty : zeros).push_back(series.name);
      series.points.clear();
    } else if (auto ordered = put_in_order(series, recording.notes); !ordered) {
      return tl::unexpected(ordered.error());
    }
  }
  std::erase_if(recording.series, [](const Series& series) { return series.points.empty(); });
  if (recording.series.empty() && !zeros.empty()) {
    return fail("every value of {} is 0, so nothing was measured; check what recorded it", first_and_count(zeros));
  }
  if (recording.series.empty()) {
    return fail("no row has both a time and a memory size{}",
                recording.notes.empty() ? "" : ": " + recording.notes.back());
  }
  if (!empty.empty()) recording.notes.push_back(fmt::format("left out {}, with no values", first_and_count(empty)));
  if (!zeros.empty()) recording.notes.push_back(fmt::format("left out {}, with nothing but 0", first_and_count(zeros)));
  return recording;
}

Result<Recording> read_any_format(Input input, const ReadOptions& options) {
  // Someone who names the column knows the format better.
  const auto advice = advice_on_foreign_format(input.head());
  if (advice && options.value_columns.empty()) return fail("{}", *advice);
  if (are_json_lines(first_lines(input))) return read_json_lines(input, options);
  return looks_like_json(input.head()) ? read_prometheus(input, options) : read_table(input, options);
}

}  // namespace

double peak_of(const Series& series) {
  return series.points.empty() ? 0 : std::ranges::max(series.points, {}, &Point::bytes).bytes;
}

void take_as_raw_bytes(Recording& recording) {
  const auto shows_bytes = [](const Series& series) { return !series.unit_known && peak_of(series) >= kLeastRawBytes; };
  if (std::ranges::none_of(recording.series, shows_bytes)) return;
  for (auto& series : recording.series) series.unit_known = true;
}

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
