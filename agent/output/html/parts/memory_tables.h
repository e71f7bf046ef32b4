#pragma once

// Each is empty if there is nothing to show.

#include <optional>
#include <string>

#include "memscout/report.h"

namespace memscout::output {

std::string memory_type_table(const std::optional<MemoryUse>& memory);
std::string placement_table(const TargetNuma& numa);

}  // namespace memscout::output
