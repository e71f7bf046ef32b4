#pragma once

// The findings on a target whose memory, CPUs and devices are not where they belong, on a machine with several NUMA
// nodes.

#include <optional>

#include "agent/analysis/findings/finding_rule.h"

namespace memscout::analysis {

/// `remote`: much of its own memory is on other nodes than its threads, or they use each other's.
std::optional<RemoteMemory> find_remote_memory(const TargetReport& target, const Pass& now);

/// `outside_promise`: it is not where the kubelet's checkpoints say.
std::optional<BrokenPromise> find_promise_broken(const TargetReport& target, const Pass& now);

/// `far_device`: it is pinned, and drives a device of another socket.
std::optional<FarDevices> find_far_devices(const TargetReport& target, const Pass& now);

}  // namespace memscout::analysis
