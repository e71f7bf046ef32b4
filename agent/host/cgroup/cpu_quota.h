#pragma once

#include <optional>
#include <string_view>

#include "agent/host/cgroup/hierarchy.h"

namespace memscout::host {

/// The tightest CPU limit on a cgroup or its ancestors, with the counts of the cgroup that has it. Absent if none has
/// one.
std::optional<CpuQuota> read_cpu_quota(const Hierarchy& hierarchy, std::string_view path);

}  // namespace memscout::host
