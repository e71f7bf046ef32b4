#pragma once

#include <filesystem>
#include <memory>

#include "agent/profile/heap/memory.h"

namespace memscout::profile {

/// The memory of a running process, through its folder in /proc. Call `begin` before reading.
Result<std::unique_ptr<Memory>> open_live_memory(const std::filesystem::path& process_folder);

}  // namespace memscout::profile
