#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "memscout/holdings.h"
#include "memscout/report.h"

namespace memscout::analysis {

/// Raises `shared_limit` on each target that has a part in a user's quota that is nearly used up.
class SharedLimits {
 public:
  /// The quotas' parts must be by owner. A target gets one finding at most, for the quota that is fullest.
  void add_findings(WallTime now, std::span<const UserQuota> quotas, std::span<TargetReport> targets);

  static void fields(auto& codec, auto& self) { codec(1, self.since_); }

 private:
  std::map<std::string, std::map<std::uint32_t, WallTime>> since_;  ///< By setting and user.
};

}  // namespace memscout::analysis
