#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>

#include "memscout/profile.h"
#include "memscout/report.h"

namespace memscout::daemon {

/// Finds the targets that would pay most for the tracing of another's page faults.
class FaultStorms {
 public:
  /// Call once a pass. Whether a target that is not among the `suspects` has done little but fault since the last.
  bool any_beside(std::span<const Suspect> suspects, const Report& report);

 private:
  std::unordered_map<CgroupId, std::uint64_t> faults_;  ///< At the last pass, of the targets that had been at work.
  std::optional<WallTime> last_pass_;
};

}  // namespace memscout::daemon
