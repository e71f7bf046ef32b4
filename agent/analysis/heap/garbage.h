#pragma once

#include "memscout/report.h"

namespace memscout::analysis {

/// Until a collector's first full run, its garbage raises memory just as a leak does. While the censuses find that and
/// nothing alive that grows, the verdict on memory stays at `suspect`.
void wait_for_collector(WallTime now, TargetReport& target);

}  // namespace memscout::analysis
