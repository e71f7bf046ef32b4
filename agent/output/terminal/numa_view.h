#pragma once

#include <cstddef>
#include <string>

#include "memscout/numa.h"

namespace memscout::output {

/// What `memscout numa` prints. Without `all_targets`, only the largest of those with no finding are listed.
std::string numa_view(const MachineNuma& machine, bool all_targets, std::size_t columns);

}  // namespace memscout::output
