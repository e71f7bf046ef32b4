#pragma once

// The parts of ZGC's heap that stand in for an old generation: pages that a collection has found worth keeping. The
// others are mostly garbage, and have the remains of earlier objects in their unused parts.

#include <vector>

#include "agent/runtimes/hotspot/concurrent/zgc_layout.h"

namespace memscout::runtimes::hotspot {

/// The filled part of each such page, in the heap's first view.
std::vector<AddressRange> surviving_pages(Memory& memory, const ZgcLayout& layout);

}  // namespace memscout::runtimes::hotspot
