#pragma once

// Between targets and the profiler.

#include <string_view>
#include <vector>

#include "agent/host/cgroup/catalogue.h"
#include "memscout/profile.h"
#include "memscout/report.h"

namespace memscout::daemon {

/// The paths of a live target's cgroups. None in a copied tree, whose pids are not this machine's.
std::vector<std::string> cgroup_folders(const TargetIdentity& target, const host::Catalogue& catalogue);

/// The targets that are suspect, leaking or near a bound, in the report's order: most urgent first.
std::vector<Suspect> suspects_in(const Report& report, const host::Catalogue& catalogue);

/// The target that a user means, found without an agent. It refreshes the catalogue.
Result<Suspect> find_suspect(host::Catalogue& catalogue, std::string_view wanted);

}  // namespace memscout::daemon
