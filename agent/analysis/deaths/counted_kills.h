#pragma once

// OOM kills that nobody traced: those while the agent was down, and all of them where it has no BPF.
//
// They are found by comparing two readings of the kernel's counters. A cgroup's own victims are the rise of its counter
// less the rises of its children's. A container that is restarted gets a new cgroup, and the old one's counter goes
// with it. On cgroup v2 its victims stay in the counter of its pod or slice, so they are given to the target that has
// vanished from there. If several have, nothing tells which it was, and the kill stays with the pod or slice itself.

#include <vector>

#include "memscout/oom.h"

namespace memscout::analysis {

/// One for each victim, or one for all the victims of a cgroup with memory.oom.group. They have `now`'s time.
std::vector<OomKill> kills_between(const KillCounters& before, const KillCounters& now);

}  // namespace memscout::analysis
