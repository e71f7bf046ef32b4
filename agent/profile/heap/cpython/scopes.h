#pragma once

// Where paths start: the variables of modules, and those of the functions that are running.

#include <span>
#include <vector>

#include "agent/profile/heap/cpython/modules.h"
#include "agent/profile/heap/cpython/names.h"
#include "agent/profile/heap/graph/object_graph.h"

namespace memscout::profile::cpython {

std::vector<graph::Scope> find_scopes(Objects& objects, Address interpreter, std::span<const Module> modules,
                                      const Names& names);

std::vector<graph::Reference> locals_of(Objects& objects, Address frame);

}  // namespace memscout::profile::cpython
