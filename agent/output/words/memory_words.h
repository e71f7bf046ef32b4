#pragma once

// Words for the types of memory, and for what bounds it.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "memscout/verdict.h"

namespace memscout::output {

/// "1.2 GiB of anonymous memory, 3.0 MiB of swap and ...", without those that are 0.
std::string list_of_sizes(std::vector<std::pair<Bytes, std::string_view>> sizes);

/// That list, for all that is held.
std::string held_by_type_words(const MemoryUse& memory);

/// The same by its parts, the largest first.
std::string held_by_part_words(const Accounts& parts);

/// "its runtime's heap", "native memory".
std::string_view part_words(Part part);

/// "anonymous memory", "tmpfs or shared memory".
std::string_view memory_type_words(MemoryType type);

/// "its limit", "the node's memory".
std::string_view bound_words(Bound bound);

/// The room that `verdict`'s forecast runs out of, if it has one.
const Room* exhausted_room(const TargetSample& sample, const Verdict& verdict);

}  // namespace memscout::output
