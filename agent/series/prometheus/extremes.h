#pragma once

#include <deque>
#include <vector>

#include "agent/series/recording.h"

namespace memscout::series {

/// A series as the least and the most of each window. One sample a window would miss the peaks that get a container
/// killed, and would turn teeth of nearly the window's period into a slow ramp.
class Extremes {
 public:
  /// Takes the lowest or the highest readings of windows of that length. Duplicates, as from two scrapes, do no harm.
  void add(const std::deque<Point>& readings, long window_seconds);

  /// One or two for each window, oldest first.
  [[nodiscard]] std::deque<Point> points();

 private:
  struct Reading {
    double window_end;
    double window_seconds;
    double bytes;
  };

  std::vector<Reading> readings_;
};

}  // namespace memscout::series
