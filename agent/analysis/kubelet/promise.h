#pragma once

#include <optional>

#include "memscout/numa.h"

namespace memscout::analysis {

/// Set if a container's pages, cpuset.mems or CPUs disagree with the kubelet's checkpoints.
std::optional<BrokenPromise> find_broken_promise(const NumaSample& machine, const TargetSample& target,
                                                 const NumaSettings& settings);

}  // namespace memscout::analysis
