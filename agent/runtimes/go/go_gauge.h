#pragma once

// Under a soft limit (GOMEMLIMIT), Go's collector lets garbage take the room that live objects leave. The process then
// holds about the limit whatever is alive, and a leak shows only in the collector's own accounts. This gauge reads them
// from the global `gcController` (src/runtime/mgcpacer.go), which it finds by its shape, so stripped programs do too.
//
// Without a soft limit there is no pool to judge: memory follows the live heap, and the verdict on memory is enough.

#include <cstdint>
#include <memory>

#include "agent/runtimes/core/gauge.h"

namespace memscout::runtimes::go {

/// Go's runtime installs a handler for nearly every signal, which hardly any other program does.
bool is_own_signal_mask(std::uint64_t caught);

std::unique_ptr<HeapGauge> make_gauge();

}  // namespace memscout::runtimes::go
