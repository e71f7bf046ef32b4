#pragma once

#include <optional>

#include "agent/analysis/leak/leak_tracker.h"
#include "memscout/verdict.h"

namespace memscout::analysis {

/// Judges one series of held bytes, of which nothing else is known: restarts and kills are inferred from its drops.
class SeriesDetector {
 public:
  explicit SeriesDetector(const LeakSettings& settings = {})
      : thresholds_(thresholds_for(Resource::memory, settings)) {}

  /// Takes the next sample and returns the verdict as of then, which depends on no later sample. A sample that is not
  /// later than the one before, or whose value is negative or not finite, is passed over.
  const DetectorVerdict& observe(Time time, double bytes, std::optional<Bytes> limit = {});

  /// For a series whose restarts are known: the next sample is of a new instance.
  void restart(Time time, bool killed) {
    if (killed) tracker_.add_kill(time, thresholds_);
    tracker_.restart(time, thresholds_);
  }

  [[nodiscard]] const DetectorVerdict& verdict() const { return tracker_.verdict(); }
  [[nodiscard]] const history::History& history() const { return tracker_.history(); }

 private:
  LeakThresholds thresholds_;
  LeakTracker tracker_;
};

}  // namespace memscout::analysis
