#pragma once

// Between targets and the profiler.

#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "agent/host/cgroup/catalogue.h"
#include "memscout/profile.h"
#include "memscout/report.h"

namespace memscout::daemon {

/// The paths of a live target's cgroups. None in a copied tree, whose pids are not this machine's.
std::vector<std::string> cgroup_folders(const TargetIdentity& target, const host::Catalogue& catalogue);

/// What each target has lately been suspected of. A young suspicion comes and goes, and a profile that ended each time
/// would never have enough censuses.
class Suspicions {
 public:
  /// Takes the verdicts of a pass. Gives each resource that is suspect or leaking, or was a short while ago.
  std::set<Resource> follow(Time now, const TargetReport& target);
  void forget_old(Time now);

 private:
  std::map<CgroupId, std::map<Resource, Time>> last_suspected_;
};

/// The targets that are suspected or near a bound, in the report's order: most urgent first.
std::vector<Suspect> suspects_in(Time now, const Report& report, const host::Catalogue& catalogue,
                                 Suspicions& suspicions);

/// The target that a user means, found without an agent. It refreshes the catalogue.
Result<Suspect> find_suspect(host::Catalogue& catalogue, std::string_view wanted);

}  // namespace memscout::daemon
