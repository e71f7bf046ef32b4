#pragma once

#include <deque>
#include <optional>

#include "memscout/units.h"

namespace memscout::analysis {

/// What the latest checks of a pool found alive. A forecast goes by these, since the level between them is a guess
/// whose peaks are garbage, and garbage does not fill a heap.
class CheckedLevels {
 public:
  struct Line {
    double level = 0;
    double per_second = 0;
  };

  /// `onset` is when the growth began, or `now` while there is none.
  void add(Time now, double alive, Time onset);

  /// The rising line through the checks since `onset`, as it stands `now`. Nothing until they span enough of that time.
  [[nodiscard]] std::optional<Line> line(Time onset, Time now) const;

 private:
  struct Check {
    Time time{};
    double alive = 0;
  };
  std::deque<Check> checks_;
};

}  // namespace memscout::analysis
