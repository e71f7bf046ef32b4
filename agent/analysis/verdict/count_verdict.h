#pragma once

#include "agent/analysis/verdict/facts.h"

namespace memscout::analysis {

/// The verdict on any resource but memory, whose state is `memory`. It is the detector's, with two exceptions:
///
/// - A process that runs out of descriptors, mappings or mounts is not killed: it lives on, and fails. Its count is
///   then level, which the detector takes for the end of a leak. It is `leaking` for as long as it is at the limit.
/// - Some heaps, such as V8's, map each of their pages by itself, so they gain mappings whenever they grow. Such growth
///   is put under memory if that is suspected, and is otherwise no leak until half of the limit is used.
DetectorVerdict count_verdict(const Facts& facts, Resource resource, State memory);

}  // namespace memscout::analysis
