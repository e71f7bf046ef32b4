#pragma once

#include "memscout/bpf_holdings.h"
#include "memscout/holdings.h"

namespace memscout::probes {

/// Turns the kernel's numbers and the steps of a path into names.
PileName name_of_pile(const pile_key& key, const pile_count& pile);

}  // namespace memscout::probes
