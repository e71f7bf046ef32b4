#pragma once

#include <optional>

#include "memscout/report.h"
#include "memscout/units.h"

namespace memscout::daemon {

/// One instant on both clocks, which lets what the detector says be put in real time.
struct Moment {
  Time time{};
  WallTime wall;
  double speedup = 1;

  [[nodiscard]] Time real(Time then) const { return Time(wall.time_since_epoch() - (time - then) / speedup); }
  [[nodiscard]] Verdict real(Verdict verdict) const;
  [[nodiscard]] TargetVerdicts real(const TargetVerdicts& verdicts) const;
  [[nodiscard]] Chart real(Chart chart) const;
};

/// The detector's clock. It follows the time since boot, so setting the wall clock does not move it.
class AgentClock {
 public:
  /// Goes on from where an earlier agent `stopped`, after a gap as long as the wall clock says, and never backwards.
  AgentClock(double speedup, const std::optional<Moment>& stopped);

  [[nodiscard]] Moment now() const;

 private:
  double speedup_;
  Seconds started_since_boot_;
  Time started_;
};

}  // namespace memscout::daemon
