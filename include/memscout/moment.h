#pragma once

#include "memscout/units.h"
#include "memscout/verdict.h"

namespace memscout {

/// One instant on both clocks: the only way from the detector's time to real time. The default one changes no number,
/// which suits a series that was judged on its own clock.
struct Moment {
  Time time{};
  WallTime wall{};
  double speedup = 1;

  [[nodiscard]] WallTime real(Time then) const { return wall - (time - then) / speedup; }
  [[nodiscard]] Verdict real(const DetectorVerdict& verdict) const;
  [[nodiscard]] TargetVerdicts real(const DetectorVerdicts& verdicts) const;
};

}  // namespace memscout
