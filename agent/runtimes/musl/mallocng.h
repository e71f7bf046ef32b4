#pragma once

// musl's malloc from 1.2.1, called mallocng, read from outside while it runs. Alpine's programs use it.
//
// It hands out the slots of groups. A group has up to 32 slots of one size, and a record elsewhere that says which are
// free (groups.h). The records fill pages that form a list, which begins at the program's break, so no symbol is
// needed. That tells for any address which block it is in, which is all that a census (core/malloc/page_census.h) and
// the search for holders need.
//
// Upstream: src/malloc/mallocng/meta.h, and malloc.c for size_classes.

#include <memory>

#include "agent/runtimes/core/malloc/malloc.h"
#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes::musl {

/// Null if the process has none, or it has never run.
std::unique_ptr<Malloc> find_malloc(Memory& memory);

Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

}  // namespace memscout::runtimes::musl
