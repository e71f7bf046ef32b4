#pragma once

// The kubelet's checkpoint files, in each of their formats. Unknown keys are ignored and checksums are not verified.

#include <string_view>

#include "memscout/kubelet.h"
#include "memscout/result.h"

namespace memscout::host {

Result<MemoryCheckpoint> parse_memory_checkpoint(std::string_view text);
Result<CpuCheckpoint> parse_cpu_checkpoint(std::string_view text);

}  // namespace memscout::host
