#pragma once

// Where paths start: the variables of modules, and those of the functions that are running.

#include <span>
#include <vector>

#include "agent/runtimes/core/graph/object_graph.h"
#include "agent/runtimes/cpython/modules.h"
#include "agent/runtimes/cpython/names.h"

namespace memscout::runtimes::cpython {

/// Or of a coroutine.
Address frame_of_generator(Objects& objects, Address generator);

std::vector<graph::Scope> find_scopes(Objects& objects, Address interpreter, std::span<const Module> modules,
                                      const Names& names);

std::vector<graph::Reference> locals_of(Objects& objects, Address frame);

}  // namespace memscout::runtimes::cpython
