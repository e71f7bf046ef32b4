#pragma once

#include <map>
#include <memory>
#include <string>

#include "agent/runtimes/core/backward/block_heap.h"
#include "agent/runtimes/go/spans.h"

namespace memscout::runtimes::go {

/// What the variables of a stripped program are called, by address. Each takes a pass over all of its code to find.
using StrippedNames = std::map<Address, std::string>;

/// `spans` and `names` must outlive it.
std::unique_ptr<backward::BlockHeap> open_span_blocks(Memory& memory, const Spans& spans, StrippedNames& names);

}  // namespace memscout::runtimes::go
