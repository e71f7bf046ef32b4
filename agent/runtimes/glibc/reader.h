#pragma once

// glibc's malloc, read from outside while it runs.
//
// The arenas are found by the shape of their bins (arenas.h). Chunks follow each other there, each with its size, so a
// census finds a chain of them in each window of a sample (chunk_count.h). A virtual table names a block's class, and
// otherwise its size stands in (core/malloc/block_types.h). Holders are searched for backward (malloc_blocks.h).
//
// It assumes a main arena that grows by brk. A program's own pools look like a few large blocks. Upstream:
// malloc/malloc.c for malloc_chunk and malloc_state, and malloc/arena.c for heap_info.

#include <memory>

#include "agent/runtimes/core/malloc/malloc.h"
#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes::glibc {

/// The blocks of glibc's malloc by C++ class or by size, and the free memory that it keeps.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

/// Null if the process has none, or it has never run.
std::unique_ptr<Malloc> find_malloc(Memory& memory);

}  // namespace memscout::runtimes::glibc
