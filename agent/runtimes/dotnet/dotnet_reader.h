#pragma once

// CoreCLR, the runtime of .NET 8, 9 and 10, read from outside while it runs.
//
// Tables. The runtime exports g_dacTable for debuggers, which leads to the collector's variables, and from .NET 9 a
// descriptor of its own structures (layout.h). What neither gives is found by its shape, in a module whose contents are
// known (modules.h).
//
// Types. The heap is regions, each of one generation (collector.h). Objects follow each other there, and the first word
// of each is its MethodTable, which gives its size (region_census.h). Names come from the metadata of the assemblies
// (types.h, metadata.h). Generations 0 and 1 move too often, and are left out.
//
// Holders. Paths start at static fields, which also lead to events and timers, at the singletons of the standard
// dependency injection, and at the main thread's stack (roots.h). references.h follows them for graph::Walk, and knows
// the standard collections by their fields (collections.h). Garbage stays in generation 2 until a full collection
// (graph/garbage_filter.h).
//
// It assumes a 64-bit process and the built-in collector. It does not see what only a GCHandle, a thread-static field,
// a ConditionalWeakTable or another thread's stack holds. A program built with Native AOT has none of these tables.
// Upstream, in dotnet/runtime: src/coreclr/gc/gcinterface.dac.h and gcpriv.h for the collector,
// src/coreclr/vm/methodtable.h, class.h, field.h and ceeload.h for types, and docs/design/datacontracts/ for the
// descriptor. ECMA-335, partition II, defines the metadata.

#include <memory>

#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes::dotnet {

/// As `Runtime::open_reader`.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

}  // namespace memscout::runtimes::dotnet
