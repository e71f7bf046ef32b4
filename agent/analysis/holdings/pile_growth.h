#pragma once

#include "memscout/holdings.h"

namespace memscout::analysis {

/// How the piles changed from one look to a later one. Many small piles that differ in one step of their path, or only
/// in their port, become one. Fills in the amounts and the largest piles.
Piles compare_piles(const PileCounts& first, const PileCounts& last);

}  // namespace memscout::analysis
