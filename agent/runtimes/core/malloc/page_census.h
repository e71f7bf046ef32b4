#pragma once

// The census of a malloc that can say, for any address, which block it is in.
//
// A sample of the heap's pages is read. Each block counts by the bytes that it has in such a page, so a block of a
// gigabyte and one of eight bytes are sampled alike, and only resident memory counts.

#include <memory>

#include "agent/runtimes/core/malloc/malloc.h"
#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes {

/// Null for a null `allocator`.
std::unique_ptr<HeapReader> open_page_census(std::unique_ptr<Malloc> allocator);

}  // namespace memscout::runtimes
