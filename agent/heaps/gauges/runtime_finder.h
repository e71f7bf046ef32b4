#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "agent/runtimes/runtimes.h"

namespace memscout::heaps {

/// A runtime's collector, compiler and timers alone take this many, so a process with fewer is not looked at.
inline constexpr std::uint64_t kFewestRuntimeThreads = 4;

/// That of one process, known as in the next. Null if it has no gauge.
Result<const runtimes::Runtime*> find_runtime(const std::filesystem::path& procfs, int pid);

/// The processes in some cgroups that have a gauge, by pid. They are known by the names of their threads or by the
/// signals that they catch, which needs no privileges. It fails only for a shortage, in which it might have missed one.
Result<std::map<int, const runtimes::Runtime*>> find_runtimes(const std::filesystem::path& procfs,
                                                              std::span<const std::string> cgroup_folders);

}  // namespace memscout::heaps
