#pragma once

#include <string>

#include "memscout/holdings.h"

namespace memscout::output {

/// A section with one table for each resource. Empty if there are none.
std::string piles_section(const ByResource<Piles>& all);

}  // namespace memscout::output
