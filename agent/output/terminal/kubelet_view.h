#pragma once

#include <cstddef>
#include <string>

#include "memscout/numa.h"

namespace memscout::output {

/// The part of numa_view() on the kubelet's checkpoints and its restart.
std::string kubelet_view(const MachineNuma& machine, std::size_t columns);

}  // namespace memscout::output
