#pragma once

// Whether a series of censuses shows growth, or only garbage and the noise of sampling.

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace memscout::heaps {

struct Reading {
  double time = 0;
  double value = 0;
  double error = 0;  ///< Standard error.
};

/// Fewer readings than this show nothing.
inline constexpr std::size_t kLeastReadings = 4;

/// A series keeps this many, at about even times.
inline constexpr std::size_t kMostReadingsKept = 64;

/// The inner point whose neighbours are closest. Dropping it keeps the rest evenly spread.
template <typename Point>
std::ptrdiff_t most_crowded(const std::vector<Point>& points) {
  const auto gap = [&](std::size_t index) { return points[index + 1].time - points[index - 1].time; };
  std::size_t found = 1;
  for (std::size_t index = 2; index + 1 < points.size(); ++index) {
    if (gap(index) < gap(found)) found = index;
  }
  return static_cast<std::ptrdiff_t>(found);
}

/// How far the floor rose from the first reading to the last. 0 unless that is beyond the readings' errors and their
/// scatter, and went on in both halves of the time.
double lasting_rise(std::span<const Reading> readings);
/// How far the highest line that stays beneath all the readings rises. It asks less, and is for a type that something
/// else already shows to be growing.
double rise_beneath(std::span<const Reading> readings);

/// The reading that halves their time, if one is near that. Censuses come ever more rarely, so the first half by count
/// can be over before a slow leak's first step.
std::optional<std::size_t> middle_in_time(std::span<const Reading> readings);

}  // namespace memscout::heaps
