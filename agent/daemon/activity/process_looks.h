#pragma once

// Looks at a target's processes that need no privileges. One that has ended is left out.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "memscout/cpu_activity.h"

namespace memscout::daemon {

std::vector<ProcessTimes> read_process_times(const std::filesystem::path& procfs, std::span<const ProcessId> processes);

/// Beyond a thousand threads it reads a sample, and scales the count.
RunnableThreads count_runnable_threads(const std::filesystem::path& procfs, std::span<const ProcessId> processes);

/// With the privileges of profiling it knows the process's allocator. Without them it presumes glibc's.
std::string retention_setting_of(const std::filesystem::path& procfs, int pid);

}  // namespace memscout::daemon
