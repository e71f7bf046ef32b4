#pragma once

// Which of a process's mappings have grown.

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "agent/profile/stacks/stack_sampler.h"

namespace memscout::profile {

/// By kind and file.
using MappingBytes = std::map<std::pair<MappingKind, std::string>, Bytes>;

/// What the samples of its page faults still hold.
MappingBytes sampled_mappings(WatchedProcess& watched, const Youth& youth);

/// Adds what is known without samples to `grown`, and gives the largest.
std::vector<MappingGrowth> mappings_that_grew(WatchedProcess& watched, MappingBytes grown);

}  // namespace memscout::profile
