#pragma once

#include "memscout/report.h"

namespace memscout::analysis {

/// Adds what the cgroup's own files cannot show of a running target.
void add_blind_spots(TargetReport& target);

}  // namespace memscout::analysis
