#pragma once

#include <optional>

#include "memscout/moment.h"
#include "memscout/units.h"

namespace memscout::daemon {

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
