#pragma once

// What was known of a target before its death.

#include <optional>

#include "agent/analysis/deaths/ending_watch.h"
#include "memscout/report.h"

namespace memscout::analysis {

PostMortem post_mortem_of(OomKill kill, const Report& before);

/// Of an instance that ended in another way while it was under suspicion, if it deserves one.
std::optional<PostMortem> post_mortem_of(const EndedTarget& ended, double speedup);

}  // namespace memscout::analysis
