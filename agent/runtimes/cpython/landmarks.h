#pragma once

#include <span>

#include "agent/runtimes/core/graph/object_graph.h"
#include "agent/runtimes/cpython/modules.h"
#include "agent/runtimes/cpython/names.h"

namespace memscout::runtimes::cpython {

/// "shop.Order", or for a closure or a coroutine "coroutine notify (api.py:12)". Only for what one of `modules`
/// defines.
graph::Landmark find_landmark(Objects& objects, Names& names, std::span<const Module> modules, Address address);

}  // namespace memscout::runtimes::cpython
