#pragma once

// Runtimes that allocate on their programs' behalf, whether or not their heaps can be read.

#include <string_view>
#include <vector>

#include "agent/profile/address_space/process.h"

namespace memscout::profile {

struct Runtime {
  std::string_view name;
  std::vector<std::string_view> programs;   ///< Names of its executables, without their version.
  std::vector<std::string_view> libraries;  ///< How the names of its core libraries begin.
  std::string_view next_step;               ///< Its own way to see into its heap. Backquotes mark code.
};

/// Null for a native program. Where the map may not be read, it goes by the command's name.
const Runtime* runtime_of(const Process& process);

/// A frame of a collector or an interpreter, or nameless generated code: never the place to start.
bool is_runtime_frame(const Frame& frame);

}  // namespace memscout::profile
