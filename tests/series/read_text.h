#pragma once

#include <gmock/gmock.h>

#include <ostream>

#include "agent/series/recording.h"
#include "tests/support/file_tree.h"

namespace memscout::series {

inline void PrintTo(const Point& point, std::ostream* out) {
  *out << fmt::format("({}, {})", point.seconds, point.bytes);
}

using Points = std::vector<Point>;
using NamedPoints = std::vector<std::pair<std::string, Points>>;

inline Result<Recording> read_text(const std::string& text, const ReadOptions& options = {}) {
  const memscout::testing::FileTree tree{{"file", text}};
  return read_recording(tree / "file", options);
}

/// Every series of `text`; on an error, one empty series named by the message, so that a failed test shows it.
inline NamedPoints series_in(const std::string& text, const ReadOptions& options = {}) {
  const auto recording = read_text(text, options);
  if (!recording) return {{recording.error().message, {}}};
  NamedPoints all;
  for (const auto& series : recording->series)
    all.emplace_back(series.name, Points(series.points.begin(), series.points.end()));
  return all;
}

/// The points of the only series of `text`.
inline Points points_in(const std::string& text, const ReadOptions& options = {}) {
  const auto all = series_in(text, options);
  if (all.size() != 1 || all[0].second.empty())
    throw std::runtime_error(::testing::PrintToString(all) + " from " + text.substr(0, 200));
  return all[0].second;
}

inline std::string error_in(const std::string& text, const ReadOptions& options = {}) {
  const auto recording = read_text(text, options);
  return recording ? "no error" : recording.error().message;
}

inline std::vector<std::string> notes_on(const std::string& text, const ReadOptions& options = {}) {
  const auto recording = read_text(text, options);
  return recording ? recording->notes : std::vector{recording.error().message};
}

}  // namespace memscout::series
