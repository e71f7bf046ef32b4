#pragma once

// jemalloc 5.3, read from outside while it runs, as a library or linked into a program such as Redis.
//
// jemalloc cuts its memory into extents of whole pages. An extent is one large block, or free, or a slab of small
// blocks of one size with a bitmap of the free ones. A radix tree leads from a page to its extent's record. The tree
// and the table of sizes are found by their shapes, so no symbol is needed (extent_map.h). That tells for any address
// which block it is in, which is all that a census (core/malloc/page_census.h) and the search for holders need.
//
// Blocks in the threads' caches count as used, as they do in jemalloc's own stats.allocated. It assumes pages of 4 KiB
// and addresses of 48 bits. Upstream: rtree.h, edata.h, bitmap.h and sz.h in include/jemalloc/internal.

#include <memory>

#include "agent/runtimes/core/malloc/malloc.h"
#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes::jemalloc {

/// Null if the process has none of this version.
std::unique_ptr<Malloc> find_malloc(Memory& memory);

Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

}  // namespace memscout::runtimes::jemalloc
