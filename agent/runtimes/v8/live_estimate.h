#pragma once

#include <optional>

#include "memscout/units.h"

namespace memscout::runtimes::v8 {

/// How much of the old generation is alive between full collections, going by what its collections of entries gain.
/// What is in use is a poor guide there: each time a Map doubles, the old table stays as garbage.
class LiveEstimate {
 public:
  /// Takes each reading.
  void follow(Bytes used, std::optional<Bytes> survived);
  /// `gained` is the sum since the first search. It says nothing if that has risen by little: the rest of what has
  /// come in may be garbage, or held in some other way.
  std::optional<Bytes> take_search(double gained);

 private:
  struct Search {
    double gained = 0;
    double reading = 0;
    Bytes used = 0;
  };

  double readings_ = 0;
  Bytes used_ = 0;
  std::optional<double> live_;  ///< At the last collection or search that told it, which came after this many readings.
  double live_reading_ = 0;
  std::optional<Search> last_search_;
};

}  // namespace memscout::runtimes::v8
