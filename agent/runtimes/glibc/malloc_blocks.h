#pragma once

#include <memory>

#include "agent/process/memory.h"
#include "agent/runtimes/core/backward/block_heap.h"

namespace memscout::runtimes::glibc {

std::unique_ptr<backward::BlockHeap> open_malloc_blocks(Memory& memory, Address main_bins);

}  // namespace memscout::runtimes::glibc
