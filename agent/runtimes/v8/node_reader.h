#pragma once

// V8, as Node builds it, read from outside while it runs.
//
// Types. The heap is pages of 256 KiB, found by their headers (pages.h). Objects follow each other there, and the first
// word of each is its shape, which gives its size (page_census.h). The young generation moves too often, and is left
// out.
//
// Holders. V8 keeps no list of a module's variables: they are in the contexts of its closures, which the census meets
// (scopes.h). references.h follows them for graph::Walk. Garbage stays until a full collection
// (graph/garbage_filter.h).
//
// It assumes full-width pointers, and Node's table for debuggers. It does not see what only a handle, a stack or
// optimised code holds. Upstream: src/objects/*.tq for objects, src/heap/ for pages, and
// tools/gen-postmortem-metadata.py for the table.

#include <memory>

#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes::v8 {

/// As `Runtime::open_reader`.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

}  // namespace memscout::runtimes::v8
