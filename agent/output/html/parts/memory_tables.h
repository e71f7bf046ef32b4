#pragma once

#include <optional>
#include <string>

#include "memscout/report.h"

namespace memscout::output {

/// Empty if there is nothing to show.
std::string memory_type_table(const std::optional<MemoryUse>& memory);

}  // namespace memscout::output
