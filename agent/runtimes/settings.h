#pragma once

// The settings that mend a fault storm or an oversized pool, as sentences in which backquotes mark code.

#include <span>
#include <string>
#include <string_view>

#include "agent/runtimes/runtimes.h"

namespace memscout::runtimes {

/// What sizes the pool whose threads have that name. `runtime` is null for a native program, as in the next.
std::string_view pool_setting(std::string_view thread_family, const Runtime* runtime);

/// What makes a process keep the memory that it frees. `files` are those that it maps, and none if they may not be
/// read.
std::string retention_setting(std::span<const std::string> files, const Runtime* runtime);

}  // namespace memscout::runtimes
