#pragma once

#include <memory>

#include "agent/process/handle.h"
#include "agent/process/memory.h"

namespace memscout {

/// The memory of a running process. Nothing is opened before `begin`, or kept after `end`.
std::unique_ptr<Memory> live_memory(SharedHandle process);

}  // namespace memscout
