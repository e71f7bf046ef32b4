#pragma once

// What a cgroup's files say of reclaim, stalls and huge pages.

#include <optional>
#include <string_view>

#include "agent/base/files.h"
#include "memscout/strain.h"

namespace memscout::host {

/// The part that memory.stat has, in either version.
Strain strain_in_stat(const KeyedNumbers& rows, bool v1);

/// Absent on a kernel without transparent huge pages.
std::optional<HugePages> huge_pages_in_stat(const KeyedNumbers& rows, bool v1);

/// The total of memory.pressure's `full` line.
std::optional<Seconds> parse_stall_time(std::string_view pressure);

}  // namespace memscout::host
