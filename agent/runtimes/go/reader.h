#pragma once

// Go, read from outside while it runs.
//
// Its objects have no headers to name them, so they go by their size class. A census reads the mark bits of a sample of
// spans (spans.h), and so counts what the last collection found alive: it changes only at a collection. Holders are
// searched for backward (span_blocks.h).
//
// It assumes a collector that does not move objects. Upstream: src/runtime/mheap.go for spans and arenas, mgcpacer.go
// for the soft limit, and symtab.go for the table of functions.

#include <memory>
#include <string>

#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes::go {

/// The objects that Go's last collection found reachable, by size. It needs no heap profile.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

/// What the census calls objects of this size.
std::string object_name(Bytes object_bytes);

}  // namespace memscout::runtimes::go
