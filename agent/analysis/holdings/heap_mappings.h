#pragma once

#include "memscout/report.h"

namespace memscout::analysis {

/// Some heaps, such as V8's, map each of their pages by itself, so they gain mappings whenever they grow. Such growth
/// is put under memory if that is suspected, and is otherwise no leak until half of the limit is used.
void discount_heap_mappings(WallTime now, TargetReport& target);

}  // namespace memscout::analysis
