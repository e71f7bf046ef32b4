#pragma once

// Runtimes that allocate on their programs' behalf, as stacks meet them.

#include "agent/profile/address_space/process.h"
#include "agent/runtimes/runtimes.h"

namespace memscout::profile {

/// Null for a native program. Where the map may not be read, it goes by the command's name.
const runtimes::Runtime* runtime_of(const Process& process);

/// A frame of a collector or an interpreter, or nameless generated code: never the place to start.
bool is_runtime_frame(const Frame& frame);

}  // namespace memscout::profile
