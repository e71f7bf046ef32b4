#pragma once

// Where paths start: the variables of modules, and those of the functions that are running.

#include <vector>

#include "agent/profile/heap/cpython/code_names.h"
#include "agent/profile/heap/cpython/objects.h"
#include "agent/profile/heap/graph/object_graph.h"

namespace memscout::profile::cpython {

/// Empty if `sys.modules` is not found. The code that is running is added to `names`.
std::vector<graph::Scope> find_scopes(Objects& objects, Address runtime, CodeNames& names);

std::vector<graph::Reference> locals_of(Objects& objects, Address frame);

}  // namespace memscout::profile::cpython
