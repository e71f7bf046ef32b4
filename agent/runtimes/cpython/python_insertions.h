#pragma once

// Python's part in naming the line that adds to a collection.
//
// Whoever changes a collection has the GIL, so the GIL's last holder leads to that thread's frames. No thread has to be
// known by its id, which differs between pid namespaces and is stale after a fork.

#include <memory>

#include "agent/runtimes/core/insertion_reader.h"
#include "agent/runtimes/cpython/layout.h"

namespace memscout::runtimes::cpython {

std::unique_ptr<InsertionReader> make_insertion_reader(const Interpreter& interpreter, Address collection);

}  // namespace memscout::runtimes::cpython
