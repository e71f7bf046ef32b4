#pragma once

// Where paths start: constants, the variables of classes, globals, and what the threads are running.

#include <span>
#include <vector>

#include "agent/runtimes/core/graph/object_graph.h"
#include "agent/runtimes/ruby/heap.h"

namespace memscout::runtimes::ruby {

std::vector<graph::Scope> find_scopes(Heap& heap, const Interpreter& interpreter, const Constants& constants,
                                      std::span<const Thread> threads);

}  // namespace memscout::runtimes::ruby
