#pragma once

// CPython, read from outside while it runs.
//
// Types. No list has all objects, but each begins with a reference count and a pointer to its type. So a sample of
// resident pages is searched for such heads, whichever allocator they came from (page_census.h).
//
// Holders. `sys.modules` and the running frames give the variables (scopes.h), and references.h follows them for
// graph::Walk. Reference counting frees most garbage at once; cycles wait for the collector (collector.h).
//
// The line that adds to a holder is found with a watchpoint (python_insertions.h).
//
// It assumes a build with the GIL and ordinary object headers. It does not see sub-interpreters, or references that
// only an extension's C code has. Upstream: Include/object.h, Include/cpython/, and Objects/dictobject.c for dicts.

#include <memory>

#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes::cpython {

/// As `Runtime::open_reader`.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

}  // namespace memscout::runtimes::cpython
