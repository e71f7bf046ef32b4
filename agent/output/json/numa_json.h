#pragma once

#include <nlohmann/json_fwd.hpp>

#include "memscout/numa.h"

namespace memscout::output {

/// One target's placement and findings.
nlohmann::json numa_json(const TargetNuma& target);

/// The whole machine with its targets: /api/v1/numa, and all that `memscout numa` shows.
nlohmann::json numa_json(const MachineNuma& machine);

}  // namespace memscout::output
