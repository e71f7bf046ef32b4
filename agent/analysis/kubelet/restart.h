#pragma once

#include "memscout/numa.h"

namespace memscout::analysis {

/// Replays a memory manager checkpoint as a starting kubelet does. With no `machine` nodes, the machine is taken to be
/// as the file describes it.
RestartPrediction predict_restart(const MemoryCheckpoint& checkpoint, const NumaNodes& machine);

}  // namespace memscout::analysis
